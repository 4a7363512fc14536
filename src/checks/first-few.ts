import { redact } from '../base/redact.ts';
import { oneLine, tail } from '../base/text.ts';

const NAMED = 5;

/** Names from a change, as a short list for a sentence. */
export function firstFew(items: string[]): string {
  const named = items.slice(0, NAMED).map((item) => tail(oneLine(redact(item)), 120));
  return named.join(', ') + (items.length > NAMED ? ` and ${items.length - NAMED} more` : '');
}
