import { InvalidArgumentError } from 'commander';

const UNIT_SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** `90`, `90s`, `5m`, `1.5h`, `14d` or `2w`, in seconds. */
export function duration(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,9}(?:\.\d+)?) ?([smhdw]?)$/.exec(text.trim().toLowerCase()) ?? [];
  if (amount === undefined) throw new InvalidArgumentError('Give a time such as 90s, 5m, 2h or 14d.');
  return Number(amount) * (UNIT_SECONDS[unit] ?? 1);
}

/** A duration where a bare number could be meant as days, and taking it for seconds would destroy something. */
export function age(text: string): number {
  if (Number(text) > 0) throw new InvalidArgumentError(`Add a unit, as in ${text}d or ${text}h.`);
  return duration(text);
}

export function count(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number.');
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Repeated, or separated by commas. */
export function names(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map((name) => name.trim())];
}
