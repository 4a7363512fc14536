import * as z from 'zod';

/** Whichever is reached first counts. With neither, there is no limit. */
export const budgetSchema = z.object({ usd: z.number().optional(), tokens: z.number().optional() });
export type Budget = z.infer<typeof budgetSchema>;

const WHOLE = String.raw`(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,2}(?:[_ ]\d{3})+|\d+)`;
/** Many write a thousand as 1.000, so three decimals are taken only after a zero. */
const DECIMAL = String.raw`(${WHOLE}(?:\.\d{1,2})?|0?\.\d+)`;
const MONEY = new RegExp(`^(?:(?:us)?\\$|usd) ?${DECIMAL}(?: ?usd)?$|^${DECIMAL} ?(?:\\$|usd|dollars?)$`, 'i');
const TOKENS = new RegExp(`^${DECIMAL} ?(k|m|million)?(?: ?tokens?)?$`, 'i');
const FACTORS: Partial<Record<string, number>> = { k: 1e3, m: 1e6, million: 1e6 };

const HOW = 'must be US dollars or tokens with their unit, such as $5, 5 USD, 200k or 2M tokens, or "none"';

/** A budget as people write it. It stays text, so that a profile is saved as it was typed. */
export const budgetText = z
  .string(HOW)
  .max(60)
  .refine((text) => readBudget(text), {
    // What a shell leaves of $5, $15 or $2.50.
    error: ({ input }) => (/^\s*[\d.]*$/.test(String(input)) ? `${HOW}. In a shell, write '$5' in single quotes` : HOW),
  });

/** A profile's `budget`. */
export const profileBudgetSchema = z.strictObject(
  {
    task: budgetText.optional().describe('For each task that names none, such as "$5" or "2M tokens".'),
    day: budgetText.optional().describe('For all tasks together, from midnight to midnight.'),
  },
  {
    error: ({ code }) =>
      code === 'invalid_type' ? 'must say what it is for, as in {"task": "$5", "day": "$50"}' : undefined,
  },
);

/** Reads `$5`, `200k` or `$5, 2M tokens`. Undefined for whatever could mean something else. */
export function readBudget(written = ''): Budget | undefined {
  const text = written.normalize('NFKC').replace(/\s+/g, ' ').trim();
  if (text.toLowerCase() === 'none') return {};
  const parts = text.split(/, | (?:or|and) /i).map(readAmount);
  const budget: Budget = Object.assign({}, ...parts);
  const amounts = Object.values(budget);
  return amounts.length === parts.length && amounts.every((amount) => amount > 0) ? budget : undefined;
}

function readAmount(text: string): Budget {
  const number = (digits: string) => Number(digits.replace(/[,_ ]/g, ''));
  const [, before, after] = MONEY.exec(text) ?? [];
  const money = before ?? after;
  if (money) return { usd: number(money) };
  const [, count, factor = ''] = TOKENS.exec(text) ?? [];
  // A bare number could be either, and the flags beside this one take 5m for minutes.
  if (!count || /[\dm]$/.test(text) || (!factor && count.includes('.'))) return {};
  return { tokens: Math.round(number(count) * (FACTORS[factor.toLowerCase()] ?? 1)) };
}
