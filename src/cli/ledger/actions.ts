import { exportLedger } from '../../../ledger/export.ts';
import { recoveryPath } from '../../../ledger/fence.ts';
import { pagesOfFile } from '../../../ledger/pages.ts';
import { type Repair, repairLedger } from '../../../ledger/repair.ts';
import { TriangleError } from '../../base/errors.ts';
import { exists, realPath } from '../../base/files.ts';
import { userPath } from '../../base/home.ts';
import { oneLine, plural } from '../../base/text.ts';
import { createRuntime, type Runtime } from '../../system/runtime.ts';
import { isInTeam } from '../../system/team-url.ts';
import type { Account } from '../../team/history/import.ts';
import { EXIT, type OutputOptions, printResult } from '../output.ts';

const ONLY_LOCAL = "This concerns only the local file. The team's ledger is in its database, and was not looked at.";

export async function repair(flags: OutputOptions): Promise<void> {
  const { paths, env } = createRuntime();
  printResult({ ...(await repairLedger(paths)), note: isInTeam(env) ? ONLY_LOCAL : undefined }, flags, describeRepair);
}

export async function exportTo(file: string, { force = false, ...flags }: OutputOptions & { force?: boolean }) {
  const local = createRuntime();
  const path = await realPath(userPath(file));
  for (const own of [local.paths.ledger, recoveryPath(local.paths)]) {
    if (path === (await realPath(own)) && (await exists(own)))
      throw new TriangleError('invalid_path', `${path} is this machine's own ledger. Name another file.`);
  }
  const pages = await (isInTeam(local.env) ? teamPages(local) : pagesOfFile(local.paths));
  printResult(
    await exportLedger(pages, path, force),
    flags,
    ({ jobs, handoffs }) => `Wrote ${plural(jobs, 'job')} and ${plural(handoffs, 'handoff')} to ${oneLine(path)}`,
  );
}

export async function importToTeam(flags: OutputOptions): Promise<void> {
  const { importHistory } = await import('../../team/history/import.ts');
  const show = (text: string) => process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`);
  const importing = importHistory(createRuntime(), (seen) => show(`${plural(seen, 'record')} so far`));
  const account = await importing.finally(() => show(''));
  printResult(account, flags, describeImport);
  if (account.leftOut.length > 0) process.exitCode = EXIT.failed;
}

async function teamPages(local: Runtime) {
  const { pagesOfTeam } = await import('../../team/history/pages.ts');
  return pagesOfTeam(await (await import('../../team/join.ts')).joinTeam(local));
}

function describeRepair({ outcome, ledgerPath, records, setAside, note }: Repair & { note?: string }): string {
  const headline = {
    healthy: `${ledgerPath} is in good order. Nothing was changed.`,
    restored: `Restored ${ledgerPath} from its recovery copy. Records in it: ${records}.`,
    restarted:
      `There was no good copy of ${ledgerPath}, so it starts afresh; archived records remain. ` +
      'To get the others back, correct the damaged file and copy it over the new one.',
  }[outcome];
  return [headline, ...setAside.map((path) => `The damaged file is kept as ${path}`), note ?? []].flat().join('\n');
}

function describeImport({ from, to, imported, alreadyThere, leftOut, cautions }: Account): string {
  const { tasks, sessions, handoffs, files } = imported;
  if (tasks + sessions + handoffs + alreadyThere + leftOut.length === 0) return `${from} has no records to import.`;
  const counts = `${plural(tasks, 'task')}, ${plural(sessions, 'session')} and ${plural(handoffs, 'handoff')}`;
  const there = alreadyThere > 0 ? ` The team had ${plural(alreadyThere, 'record')} already.` : '';
  const section = (heading: string, remarks: Account['cautions']) =>
    remarks.length === 0
      ? []
      : [
          '',
          heading,
          ...remarks.flatMap(({ id, title, detail }) => [`  ${oneLine(`${id} ${title}`)}`, `    ${oneLine(detail)}`]),
        ];
  return [
    `Imported ${counts}, with ${plural(files, 'file')}, into ${to}.${there}`,
    `${from} and its files are as they were.`,
    ...section('Not imported:', leftOut),
    ...section('Imported, but:', cautions),
  ].join('\n');
}
