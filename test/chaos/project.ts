/**
 * Every part needs a slot of its own, so two changes can each pass alone and fail together. Under a supervisor, which
 * sets CI, it lasts long enough to be hit. It is one process that prints nothing, so no fault can change its answer.
 */
const CHECK = `test -z "$CI" || sleep 0.5
exec awk '/broken/ || (/^slot/ && taken[$2]++) { exit 1 }' parts/*
`;

/** The repository that a round works on. A task called NAME adds parts/NAME and rewrites notes/NAME. */
export function projectFiles(names) {
  return {
    '.dev-triangle/verify.json': { schemaVersion: 1, suites: { default: { commands: ['sh check.sh'] } } },
    '.gitignore': '.env\n',
    'check.sh': CHECK,
    'parts/base': 'slot base\n',
    'edited.txt': 'As committed.\n',
    'staged.txt': 'As committed.\n',
    ...Object.fromEntries(names.map((name) => [`notes/${name}`, 'To do.\n'])),
  };
}

/** What the user has not committed. */
export const USER_FILES = {
  'edited.txt': 'Edited, and not staged.\r\n',
  'staged.txt': 'Staged, and not committed.\n',
  'untracked.txt': 'Never added.\n',
  '.env': 'IGNORED=yes\n',
};
