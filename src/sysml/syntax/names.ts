import type { Language, Reference } from './model.ts';

export const words = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

const SHARED = `about abstract alias all and as binding by comment crosses default dependency derived doc else end false
  filter first flow for from hastype if implies import in inout istype language library locale meta metadata nonunique
  not null of or ordered out package private protected public redefines references rep return specializes standard
  subsets succession then to true xor`;

export const RESERVED: Record<Language, ReadonlySet<string>> = {
  sysml: words(`${SHARED} accept action actor after allocate allocation analysis assert assign assume at attribute bind
    calc case concern connect connection constant constraint decide def defined do entry enum event exhibit exit expose
    fork frame include individual interface item join loop merge message objective occurrence parallel part perform
    port ref render rendering require requirement satisfy send snapshot stakeholder state subject terminate timeslice
    transition until use variant variation verification verify via view viewpoint when while`),
  kerml: words(`${SHARED} assoc behavior bool chains class classifier composite conjugate conjugates conjugation
    connector const datatype differences disjoining disjoint expr feature featured featuring function interaction
    intersects inv inverse inverting member metaclass multiplicity namespace portion predicate redefinition
    specialization step struct subclassifier subset subtype type typed typing unions var`),
};

const BASIC_NAME = /^[A-Za-z_]\w*$/;
const ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const ESCAPED = new Map(Object.entries(ESCAPES).map(([letter, character]) => [character, letter]));

/** A name as it appears in a qualified name. A reserved word needs no quotes there. */
export function spell(name: string): string {
  return BASIC_NAME.test(name) ? name : quote(name);
}

/** A name as it must be written in a file. `new` starts an expression without being reserved. */
export function spellIn(language: Language, name: string): string {
  return RESERVED[language].has(name) || name === 'new' ? quote(name) : spell(name);
}

export function unquote(quoted: string): string {
  const inner = quoted.slice(1, -1);
  return inner.includes('\\') ? inner.replace(/\\(.)/gs, (_, letter) => ESCAPES[letter] ?? letter) : inner;
}

/** A reference as its author wrote it, less white space and needless quotes. */
export function written(reference: Reference): string {
  return reference.segments
    .map(({ text, followsDot }, index) => (index === 0 ? '' : followsDot ? '.' : '::') + spell(text))
    .join('');
}

function quote(name: string): string {
  return `'${name.replace(/['\\\b\f\n\r\t\v]/g, (character) => `\\${ESCAPED.get(character) ?? character}`)}'`;
}
