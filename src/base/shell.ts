/** `word` as a POSIX shell takes it literally, whatever it holds. */
export function singleQuoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
