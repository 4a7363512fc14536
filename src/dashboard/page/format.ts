import type { Usage } from '../../../ledger/common.ts';
import { plural } from '../../base/plural.ts';

export function size(bytes: number): string {
  if (bytes < 1024) return plural(bytes, 'byte');
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export function usageText({ inputTokens, outputTokens, costUsd }: Usage = {}): string {
  const parts = [
    inputTokens !== undefined && `${inputTokens.toLocaleString('en')} tokens in`,
    outputTokens !== undefined && `${outputTokens.toLocaleString('en')} out`,
    costUsd !== undefined && `$${costUsd.toFixed(costUsd < 0.01 ? 4 : 2)}`,
  ];
  return parts.filter(Boolean).join(', ') || 'Not reported';
}

export function folderName(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

/** The folder's name, or its whole path where another in the list has the same. */
export function distinctName(path: string, all: string[]): string {
  const name = folderName(path);
  return all.some((other) => other !== path && folderName(other) === name) ? path : name;
}

/** `NEEDS_INPUT` as "Needs input". */
export function inWords(code: string): string {
  const words = code.replaceAll('_', ' ').toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}
