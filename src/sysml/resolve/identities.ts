import { memoize } from '../../base/collections.ts';
import { type Element, isConnector } from '../syntax/model.ts';
import { spell } from '../syntax/names.ts';
import { effectiveName } from './naming.ts';
import type { Resolver } from './resolver.ts';

interface Identity {
  id: string;
  name: string;
  /** Whether the id is a true qualified name, with no numbered step in it. */
  isQualified: boolean;
}

/**
 * Decides which elements are nodes, and their ids. An element with no qualified name is a node when it connects
 * something or holds a declared name, and is then numbered within its owner: `Car::@connection2`.
 */
export class Identities {
  private readonly childrenOf = memoize((parent: Element) => this.identifyChildren(parent));

  constructor(private readonly resolver: Resolver) {}

  of(element: Element): Identity | undefined {
    return element.parent && this.childrenOf(element.parent).get(element);
  }

  /** The element itself if it is a node, or else the nearest owner that is. */
  nearest(element: Element): Element | undefined {
    return this.of(element) ? element : element.parent && this.nearest(element.parent);
  }

  /** The id that an element has with this as its last step. */
  qualify({ parent }: Element, step: string): string {
    const owner = parent && this.of(parent);
    return owner ? `${owner.id}::${step}` : step;
  }

  private identifyChildren(parent: Element): Map<Element, Identity> {
    const identities = new Map<Element, Identity>();
    const owner = this.of(parent);
    if (!owner && parent.parent) return identities;
    const isQualified = owner?.isQualified ?? true;
    const taken = new Set(parent.children.map(({ name }) => name?.text));
    const counts = new Map<string, number>();

    for (const child of parent.children) {
      this.resolver.allowLookups();
      if (child.category === 'alias' || child.role === 'expressionBody') continue;
      const name = effectiveName(this.resolver, child);
      const isDeclared = child.name !== undefined || child.shortName !== undefined;
      if (name !== undefined && (isDeclared || (!taken.has(name) && (isQualified || !child.isShorthand)))) {
        taken.add(name);
        identities.set(child, { id: this.qualify(child, spell(name)), name, isQualified });
      } else if (isConnector(child) || holdsName(child)) {
        const stem = child.metaclass.replace(/(Connector)?(As)?Usage$/, '');
        const kind = stem.replace(/^./, (first) => first.toLowerCase());
        const count = (counts.get(kind) ?? 0) + 1;
        counts.set(kind, count);
        identities.set(child, { id: this.qualify(child, `@${kind}${count}`), name: '', isQualified: false });
      }
    }
    return identities;
  }
}

function holdsName({ children }: Element): boolean {
  return children.some(
    (child) => child.role !== 'expressionBody' && (child.name || isConnector(child) || holdsName(child)),
  );
}
