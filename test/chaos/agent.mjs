// The campaign's worker and verifier: `agent.mjs ROLE JOURNAL [LINGER_MS]`. What it does follows from its prompt and its folder
// alone, so it can be run again after a kill. The journal, which is not on the disk that fills, says what it did.
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { editsFor } from './edits.mjs';

const [role, journal, lingerMs] = process.argv.slice(2);
const { DEV_TRIANGLE_HANDOFF: handoff, DEV_TRIANGLE_TASK: task, DEV_TRIANGLE_RESULT_PATH: resultPath } = process.env;
const prompt = readFileSync(0, 'utf8');
const asked = role === 'bungler' ? prompt.replaceAll('(clean)', '(hopeless)') : prompt;
const { name, manner, files } = editsFor(asked, prompt.includes('What to do now'));

note('started');
try {
  if (lingerMs) await linger();
  await { worker, bungler: worker, verifier }[role]();
} catch (error) {
  note('crashed', { code: error.code });
  process.exitCode = 1;
}

/**
 * In a team: shows what it was given and that it lives, and stays long enough to meet a successor. Each later agent of
 * the same part stays half as long, so that the part gets done whatever the faults.
 */
async function linger() {
  note('was given', { prompt, env: process.env });
  setInterval(note, 100, 'lives').unref();
  const starts = readFileSync(journal, 'utf8')
    .split('\n')
    .filter((line) => line.includes('"started"') && line.includes(`"name":"${name}"`));
  await sleep(lingerMs / 2 ** (starts.length - 1));
}

async function worker() {
  if (manner === 'curious' && !prompt.includes('What to do now')) return report('status: NEEDS_INPUT', 'Which slot?');
  // A daemon that has left the process group, and that nobody but the supervisor will end.
  spawn('sleep', ['3600'], { detached: true, stdio: 'ignore' }).unref();
  for (const [path, content] of Object.entries(files)) {
    await sleep(150);
    writeFileSync(path, lingerMs && path.startsWith('notes/') ? `${content}By ${handoff}\n` : content);
  }
  note('wrote');
  await sleep(manner === 'endless' ? 3_600_000 : 200);
  return report('status: COMPLETED', `Added ${name}.`);
}

async function verifier() {
  await sleep(300);
  const verdict = readFileSync(`parts/${name}`, 'utf8').includes('sloppy') ? 'fail' : 'pass';
  report(`verdict: ${verdict}`, `Reviewed ${name}.`);
}

function report(field, summary) {
  writeFileSync(resultPath, `${field}\n\n## Summary\n${summary}\n\nDEV_TRIANGLE_RESULT_READY\n`);
  note('reported', { summary });
}

function note(event, fields) {
  appendFileSync(
    journal,
    `${JSON.stringify({ event, handoff, name, task, at: Date.now(), home: process.env.HOME, ...fields })}\n`,
  );
}
