// The dashboard's page bundles this file, so it imports none of Node's modules.
import type { Budget } from './budget.ts';
import { plural } from './plural.ts';

/** The sums of what agents reported, and the agents whose share is missing from them. */
export interface Spending {
  inputTokens?: number;
  outputTokens?: number;
  costUsd?: number;
  tokensUnknownFor?: string[];
  costUnknownFor?: string[];
}

export function tokensOf({ inputTokens, outputTokens }: Spending = {}): number | undefined {
  return inputTokens === undefined && outputTokens === undefined ? undefined : (inputTokens ?? 0) + (outputTokens ?? 0);
}

/** Less than a cent is not shown as nothing. */
export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

/** "1,200 tokens · $0.40", "1,200 tokens · cost unknown", "at least 1,200 tokens · at least $0.40", "usage unknown". */
export function spendingText(spending: Spending | undefined): string {
  if (!spending) return '';
  const { costUsd, tokensUnknownFor, costUnknownFor } = spending;
  const tokens = tokensOf(spending);
  if (tokens === undefined && costUsd === undefined) return 'usage unknown';
  return [
    tokens === undefined ? 'tokens unknown' : `${tokensUnknownFor ? 'at least ' : ''}${plural(tokens, 'token')}`,
    costUsd === undefined ? 'cost unknown' : `${costUnknownFor ? 'at least ' : ''}${dollars(costUsd)}`,
  ].join(' · ');
}

export function budgetWords({ usd, tokens }: Budget): string {
  return [usd && dollars(usd), tokens && plural(tokens, 'token')].filter(Boolean).join(' or ');
}
