import { plural } from '../../base/plural.ts';
import { type Spending, spendingText, tokensOf } from '../../base/spending.ts';

export function size(bytes: number): string {
  if (bytes < 1024) return plural(bytes, 'byte');
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export function usageText(spending: Spending = {}): string {
  return (tokensOf(spending) ?? spending.costUsd) === undefined ? 'Not reported' : spendingText(spending);
}

export function folderName(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

/** What to call each path: its folder's name, after as many parents as it takes to tell it from the others. */
export function distinctNames(paths: string[]): Map<string, string> {
  const names = new Map<string, string>();
  let open = [...new Set(paths)];
  for (let depth = 1; open.length > 0; depth++) {
    const counts = new Map<string, number>();
    for (const path of open) {
      const folders = path.split(/[/\\]/).filter(Boolean);
      const name = depth > folders.length ? path : folders.slice(-depth).join('/');
      names.set(path, name);
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    open = open.filter((path) => counts.get(names.get(path) ?? '') !== 1);
  }
  return names;
}

/** `NEEDS_INPUT` as "Needs input". */
export function inWords(code: string): string {
  const words = code.replaceAll('_', ' ').toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}
