// Nothing in this folder imports the product: it judges from git, the files and what the clients were told.
import { nothingLeft, userFilesIntact } from './machine.ts';
import { toldOnceAndTruly } from './notifications.ts';
import { landedTreesPass, nothingLost, nothingTwice } from './promises.ts';
import { readScene } from './scene.ts';
import { trueStates } from './states.ts';

const PROMISES = {
  'nothing lost': nothingLost,
  'true state': trueStates,
  'nothing twice': nothingTwice,
  'landed trees pass': landedTreesPass,
  'told once and truly': toldOnceAndTruly,
  'user files intact': userFilesIntact,
  'nothing left behind': nothingLeft,
};

export function audit(observations) {
  const scene = readScene(observations);
  const { witness, tasks, reports, landings, sessions, pulls } = scene;
  const counts = {
    tasks: tasks.length,
    reports: reports.length,
    notes: witness.notes.length,
    'Jules sessions': sessions.length,
    notifications: scene.notifications?.length,
    landings: landings.length,
    'pull requests': pulls.length,
  };
  return { violations: violationsOf(PROMISES, scene), counts };
}

export function violationsOf(promises, scene) {
  return Object.entries(promises).flatMap(([promise, check]) =>
    [...new Set(check(scene))].map((what) => ({ promise, what })),
  );
}
