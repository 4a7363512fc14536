/** What sh and cmd.exe exit with when a program is missing or cannot be run. */
const NOT_STARTED = [126, 127, 9009];
/** The same, where make, Python or cmd.exe has turned it into an ordinary failure. */
const SAID_BY_COMMAND =
  /^make.*\] Error 127$|^\S*python[\w.]*: No module named '?(pytest|tox|nox|mypy|ruff|coverage)|^'.*' is not recognized as an internal/m;
const SAID_BY_TEST =
  /spawn\w* .*ENOENT|: (command )?not found$|executable file not found|Cannot find (module|package)|No module named/m;

/** Whether a command failed for want of its own program. Narrow, since a module that the change forgot is its fault. */
export function couldNotStart(exitCode: number | undefined, stderr: string): boolean {
  return NOT_STARTED.includes(exitCode ?? 0) || SAID_BY_COMMAND.test(stderr);
}

/** Whether a test failed for want of any program or module, and so has checked nothing. */
export function lacksProgram(message: string): boolean {
  return SAID_BY_TEST.test(message) || SAID_BY_COMMAND.test(message);
}
