import colors from 'picocolors';

export const heading = (text) => console.log(`\n${colors.bold(text)}`);
export const say = (text) => console.log(text.replace(/^(?=.)/gm, '  '));
export const quote = (text) => console.log(colors.dim(text.trim().replace(/^/gm, '      │ ')));
export const step = (tool, outcome) => say(`${colors.cyan(tool.padEnd(27))} ${outcome}`);

/** The demo shows what happened, so it stops when something else does. */
export function ensure(actual, expected) {
  if (actual !== expected) throw new Error(`The demo expected ${expected}, and got ${actual}.`);
  return actual;
}
