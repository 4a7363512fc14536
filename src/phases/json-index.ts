import { type Node, parseTree } from 'jsonc-parser';
import * as z from 'zod';
import { parseJsonConfig } from '../base/config.ts';
import { insert, lineCounter, replace, type Span, type Splice } from '../base/splice.ts';
import { signsOfValue, statusOf } from './markdown/status.ts';
import { type Entry, FIELD_NAMES, type FieldName, fold, type Index } from './model.ts';

const text = z.string().nullish();
const indexSchema = z.looseObject({
  project_name: text,
  phases: z.array(
    z.looseObject({
      id: z.union([z.string(), z.number()]).nullish(),
      name: z.string().min(1),
      status: text,
      description: text,
      started_at: text,
      completed_at: text,
      validated: text,
      forced: text,
    }),
  ),
});

function keyOf(field: FieldName) {
  return field === 'started' || field === 'completed' ? (`${field}_at` as const) : field;
}

/** The JSON form of the index. It is edited value by value, so its layout and other keys stay. */
export async function readJsonIndex(file: string, source: string): Promise<Index> {
  const parsed = await parseJsonConfig(indexSchema, source, { where: file, code: 'invalid_plan' });
  const root = parseTree(source, [], { allowTrailingComma: true });
  const list = childAt(root, 'phases');
  const nodes = list?.children ?? [];
  const lineAt = lineCounter(source);

  const entries = parsed.phases.map((phase, at): Entry => {
    const node = nodes[at];
    const { status, text: statusText } = statusOf(signsOfValue(phase.status ?? ''));
    const set = (key: string, value: string | undefined) => setProperty(source, node, key, value);
    return {
      id: phase.id?.toString() ?? null,
      name: phase.name,
      line: lineAt(node?.offset ?? 0),
      status,
      statusText,
      fields: Object.fromEntries(FIELD_NAMES.map((field) => [field, phase[keyOf(field)] ?? undefined])),
      setStatus: (next) => set('status', next),
      setField: (name, value) => set(keyOf(name), value),
      rename: (name) => set('name', name),
      remove: () => (node ? [replace(withComma(nodes, node), '')] : []),
    };
  });

  return {
    projectName: parsed.project_name ?? undefined,
    entries,
    problems: [],
    warnings: [],
    isNumbered: entries.some(({ id }) => id !== null),
    isManaged: true,
    append(added) {
      const values = added.map(({ id, name, description }) =>
        JSON.stringify({ id: id ?? undefined, name, status: 'pending', description }, null, indentOf(source)),
      );
      return list ? [addChildren(source, list, values)] : [];
    },
    stamp: (time) => (time && childAt(root, 'updated_at') ? setProperty(source, root, 'updated_at', time) : []),
  };
}

function setProperty(source: string, object: Node | undefined, key: string, value: string | undefined): Splice[] {
  const current = childAt(object, key);
  if (current) return [replace(spanOf(current), JSON.stringify(value ?? null))];
  return object && value !== undefined ? [addChildren(source, object, [`"${key}": ${JSON.stringify(value)}`])] : [];
}

/** After the last child, and set off from it as that one is from what precedes it. */
function addChildren(source: string, parent: Node, children: readonly string[]): Splice {
  const last = parent.children?.at(-1);
  if (!last) return insert(parent.offset + 1, children.join(', '));
  const before = source.slice(parent.offset, last.offset);
  const gap = before.slice(before.trimEnd().length).replace(/^\s*[\r\n]/, '\n');
  const laidOut = children.map((child) => child.replace(gap.includes('\n') ? /\n/g : /\n\s*/g, gap));
  return insert(spanOf(last).end, laidOut.map((child) => `,${gap}${child}`).join(''));
}

function withComma(siblings: readonly Node[], node: Node): Span {
  const at = siblings.indexOf(node);
  const [previous, next] = [siblings[at - 1], siblings[at + 1]];
  if (next) return { start: node.offset, end: next.offset };
  return { start: previous ? spanOf(previous).end : node.offset, end: spanOf(node).end };
}

function childAt(object: Node | undefined, key: string): Node | undefined {
  return object?.children?.find(({ children }) => fold(String(children?.[0]?.value)) === fold(key))?.children?.[1];
}

function spanOf({ offset, length }: Node): Span {
  return { start: offset, end: offset + length };
}

function indentOf(source: string): string {
  return /[\r\n]([ \t]+)\S/.exec(source)?.[1] ?? '';
}
