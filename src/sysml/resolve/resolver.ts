import { TriangleError } from '../../base/errors.ts';
import { LIMITS } from '../limits.ts';
import { type Element, type ParsedFile, type Reference, referenceOf } from '../syntax/model.ts';
import type { Library } from './library.ts';
import { findTarget } from './references.ts';
import { Roots } from './roots.ts';

/** How many references may wait on each other in the call stack before the innermost is tackled first. */
const MAX_DEPTH = 100;
const FREE_LOOKUPS = 5_000_000;

class TooDeep {
  constructor(readonly reference: Reference) {}
}

/** A result for each element that is worked out on first use. */
class Memo {
  readonly known = new Map<Element, Element[]>();
  readonly underWay = new Set<Element>();
}

/**
 * Resolves references on demand, since finding one name can need others: imports, supertypes, aliases. Those needs
 * form cycles. A reference that is under way counts as unresolved for the time being, and nothing that saw such a gap
 * is remembered as final.
 */
export class Resolver {
  readonly roots: Roots;
  readonly generals = new Memo();
  readonly redefined = new Memo();
  readonly nameOrigins = new Map<Element, Element>();
  /** For a name, types that are known neither to have nor to inherit a member of that name. */
  readonly lacking = new Map<string, Set<Element>>();
  /** Rises whenever a result is used that is not final. What was worked out while it stood still may be remembered. */
  gaps = 0;
  private readonly underWay = new Set<Reference>();
  private readonly missing = new Set<Reference>();
  /** Missed across a gap. Any success may close the gap, so it empties this set. */
  private readonly missingForNow = new Set<Reference>();
  private depth = 0;
  private lookupsLeft = FREE_LOOKUPS;

  constructor(files: readonly ParsedFile[], library: Library | undefined) {
    this.roots = new Roots(files, library);
  }

  /** The element that a reference denotes, with aliases followed. */
  resolve(reference: Reference): Element | undefined {
    if (reference.target || this.missing.has(reference)) return reference.target;
    if (this.underWay.has(reference) || this.missingForNow.has(reference)) {
      this.gaps++;
      return undefined;
    }
    if (this.depth >= MAX_DEPTH) throw new TooDeep(reference);
    return this.underWay.size === 0 ? this.resolveOutermost(reference) : this.attempt(reference);
  }

  followAlias(element: Element): Element | undefined {
    if (element.category !== 'alias') return element;
    const reference = referenceOf(element, 'alias');
    return reference && this.resolve(reference);
  }

  remember(memo: Memo, element: Element, compute: (resolver: Resolver, element: Element) => Element[]) {
    const known = memo.known.get(element);
    if (known) return known;
    if (memo.underWay.has(element)) {
      this.gaps++;
      return [];
    }
    const gapsBefore = this.gaps;
    memo.underWay.add(element);
    try {
      const result = compute(this, element);
      if (this.gaps === gapsBefore) memo.known.set(element, result);
      return result;
    } finally {
      memo.underWay.delete(element);
    }
  }

  /** Called for each namespace that a search visits, so that no model can make resolution take its square. */
  countLookups(namespace: Element, count = 1): void {
    this.lookupsLeft -= count;
    if (this.lookupsLeft <= 0) throw tooTangled(namespace);
  }

  /** Grants the lookups for one more reference or element. */
  allowLookups(): void {
    this.lookupsLeft = Math.min(this.lookupsLeft + LIMITS.lookupsPerReference, FREE_LOOKUPS);
  }

  private resolveOutermost(outermost: Reference): Element | undefined {
    this.allowLookups();
    const waiting = [outermost];
    for (let next = waiting.at(-1); next; next = waiting.at(-1)) {
      try {
        this.attempt(next);
        waiting.pop();
      } catch (error) {
        if (error instanceof RangeError) throw tooTangled(next.owner);
        if (!(error instanceof TooDeep)) throw error;
        this.underWay.add(next);
        waiting.push(error.reference);
      }
    }
    // Nothing is under way now, so no gap is left that could still close.
    for (const reference of this.missingForNow) this.missing.add(reference);
    this.missingForNow.clear();
    return outermost.target;
  }

  private attempt(reference: Reference): Element | undefined {
    const gapsBefore = this.gaps;
    this.underWay.add(reference);
    this.depth++;
    try {
      reference.target = findTarget(this, reference);
    } finally {
      this.depth--;
      this.underWay.delete(reference);
    }
    if (!reference.target) (this.gaps === gapsBefore ? this.missing : this.missingForNow).add(reference);
    else {
      this.gaps = gapsBefore;
      if (this.depth > 0) this.allowLookups();
      if (this.missingForNow.size > 0) this.missingForNow.clear();
    }
    return reference.target;
  }
}

function tooTangled({ file }: Element): TriangleError {
  return new TriangleError(
    'too_large',
    `Names in or near ${file.path} take more than ${LIMITS.lookupsPerReference} lookups each to resolve. ` +
      'Shorten the chains of imports or specializations there.',
  );
}
