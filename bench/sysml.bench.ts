// SYSML_CORPUS names the folder that `npm run conformance` takes. Without it, the rows that need OMG's models are left out.
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { createSandbox, PROJECT, writeFiles } from '../test/support/sandbox.ts';
import { atMost, median, medians, ratio, time } from './measure.ts';

const UNITS = 100;
const PROBE = fileURLToPath(import.meta.resolve('./sysml-probe.ts'));

export default async function benchmark() {
  const corpus = process.env.SYSML_CORPUS && resolve(process.env.SYSML_CORPUS);
  if (!corpus) console.error('SYSML_CORPUS is not set, so the standard library and the examples are NOT measured.');
  const box = createSandbox();
  try {
    return [
      ...(corpus ? await corpusRows(box, corpus) : []),
      ...(await scalingRows(box)),
      ...(await warmRows(box, corpus)),
    ];
  } finally {
    await box.dispose();
  }
}

async function corpusRows(box, corpus) {
  const library = join(corpus, 'models/sysml.library');
  const env = { SYSML_LIBRARY_PATH: library };
  const [linking, indexing] = await medians(
    3,
    async () => (await probe(box, 'link', library)).ms,
    () => time(() => analyze(box, join(corpus, 'models/sysml/src/examples'), env)),
  );
  return [
    atMost('SysML: read, parse and resolve the standard library in a new process', linking, 1000, ' ms'),
    atMost('SysML: `analyze` the OMG examples from a cold start', indexing, 5000, ' ms'),
  ];
}

/** Without the start of the process, whose fixed cost would flatter both ratios. */
async function scalingRows(box) {
  const [small, large] = [generate(box, 'small', UNITS), generate(box, 'large', 10 * UNITS)];
  const runs = [];
  for (let round = 0; round < 3; round++)
    runs.push([await probe(box, 'index', small), await probe(box, 'index', large)]);
  const [smallMs, largeMs, smallMiB, largeMiB] = ['ms', 'mebibytes'].flatMap((field) =>
    [0, 1].map((size) => median(runs.map((pair) => pair[size][field]))),
  );
  return [
    ratio('SysML: time to index ten times the model', largeMs, smallMs, 12),
    ratio('SysML: memory to index ten times the model', largeMiB, smallMiB, 12, ' MiB'),
  ];
}

async function warmRows(box, corpus) {
  const server = await box.connect('sysmledgraph');
  const subjects = [
    { title: `${10 * UNITS} generated packages`, path: join(box.root, 'large'), symbol: 'Common::Plug' },
  ];
  if (corpus) {
    const symbol = 'SimpleVehicleModel::Definitions::PartDefinitions::Vehicle';
    subjects.push({ title: 'the OMG examples', path: join(corpus, 'models/sysml/src/examples'), symbol });
  }
  const rows = [];
  for (const { title, path, symbol } of subjects) {
    const context = () => time(() => server.call('context', { name: symbol, path }));
    const impact = () => time(() => server.call('impact', { target: symbol, direction: 'upstream', path }));
    await medians(5, context, impact);
    const [contextMs, impactMs] = await medians(30, context, impact);
    const { total } = await server.call('impact', { target: symbol, direction: 'upstream', path });
    rows.push(
      atMost(`SysML: warm \`context\` over MCP, ${title}`, contextMs, 20, ' ms'),
      atMost(`SysML: warm \`impact\` over MCP, ${title}`, impactMs, 20, ' ms', `${total} hits`),
    );
  }
  return rows;
}

async function analyze(box, path, env) {
  const { exitCode, stderr } = await box.cli(['sysml', 'analyze', path, '--strict'], { env });
  if (exitCode !== 0) throw new Error(stderr);
}

async function probe(box, ...args) {
  const options = { cwd: PROJECT, env: box.env, extendEnv: false };
  return JSON.parse((await execa(process.execPath, ['--import', 'tsx', PROBE, ...args], options)).stdout);
}

/** Packages that each build on the one before, ten to a file. */
function generate(box, name, units) {
  const unit = (n) => `package Unit${n} {
    private import Common::*;
    private import Unit${Math.max(n - 1, 0)}::*;
    part def Pump${n} :> Device { attribute :>> mass = ${n}; port inlet : ~Plug; port outlet : Plug; }
    part def Rig${n} {
        doc /* Two pumps in a row. */
        part front : Pump${n};
        part rear : Pump${Math.max(n - 1, 0)} { attribute :>> mass = front.mass + 1; }
        connection line connect front.outlet to rear.inlet;
        flow front.outlet.fluid to rear.inlet.fluid;
    }
    requirement light${n} { subject rig : Rig${n}; require constraint { rig.front.mass < 100 } }
    part rig${n} : Rig${n};
    satisfy light${n} by rig${n};
}\n`;
  const files = {
    'common.sysml': 'package Common { part def Device { attribute mass; } port def Plug { out item fluid; } }',
  };
  for (let n = 0; n < units; n++) {
    const file = `units-${Math.floor(n / 10)}.sysml`;
    files[file] = (files[file] ?? '') + unit(n);
  }
  writeFiles(join(box.root, name), files);
  return join(box.root, name);
}
