import * as z from 'zod';

/** The one definition of the graph. The tables, the row parsers and the schema resource all come from it. */

export const EDGE_TYPES = {
  IN_DOCUMENT: 'element → the file that declares it',
  IN_PACKAGE: 'element → the nearest package around it',
  PARENT: 'element → its owner',
  TYPES: 'usage → its definition (`:`)',
  SPECIALIZES: 'definition → the one it specializes (`:>`)',
  SUBSETS: 'usage → the one it subsets (`:>`) or crosses (`=>`)',
  REDEFINES: 'usage → the one it redefines (`:>>`)',
  REFERENCES: 'usage → the one it stands for (`::>`, `perform`)',
  USES: 'element → any other element it names: in expressions, metadata and dependencies',
  IMPORTS: 'namespace → what it imports, exposes or gives an alias',
  SATISFY: 'element → a requirement that it satisfies',
  DERIVE: 'derived requirement → its original',
  VERIFY: 'verification case → a requirement that it verifies',
  BINDING: 'left side of a binding → its right side',
  CONNECTION_END: 'connection, interface, allocation, flow, succession or transition → each thing it joins, in order',
} as const;

export type EdgeType = keyof typeof EDGE_TYPES;
export const edgeTypes = Object.keys(EDGE_TYPES).filter((type): type is EdgeType => type in EDGE_TYPES);
export const CONTAINMENTS: EdgeType[] = ['IN_DOCUMENT', 'IN_PACKAGE', 'PARENT'];
/** Those that lead to something more general. */
export const SPECIALIZATIONS: EdgeType[] = ['TYPES', 'SPECIALIZES', 'SUBSETS', 'REDEFINES'];

const text = z.string();
const column = <S extends z.ZodType>(schema: S, type: string, description: string) =>
  schema.meta({ title: type, description });

export const nodeSchema = z.object({
  key: column(z.number(), 'INT64', 'unique within one index'),
  id: column(text, 'STRING', "qualified name, or a Document's path; two files can declare the same one"),
  name: column(text, 'STRING', 'empty for an unnamed element'),
  shortName: column(text, 'STRING', 'the name in `<>`'),
  label: column(text, 'STRING', 'see Labels'),
  metaclass: column(text, 'STRING', 'as in the specification, such as PartDefinition'),
  path: column(text, 'STRING', 'the file'),
  line: column(z.number(), 'INT64', 'from 1'),
  documentation: column(text, 'STRING', 'its `doc` comments'),
  aliases: column(text, 'STRING', 'qualified names of its aliases, one a line'),
  external: column(z.boolean(), 'BOOLEAN', 'belongs to a library'),
  digest: column(text, 'STRING', "a Document's SHA-256 when it was indexed"),
});

export const edgeSchema = z.object({
  position: column(z.number(), 'INT64', 'its place among all edges, in the order of the text'),
  via: column(text, 'STRING', 'the notation that made it, such as typing, expression or alias'),
  line: column(z.number(), 'INT64', 'where that is written'),
  chain: column(z.array(z.number()), 'INT64[]', 'for `a.b.c`, the keys of `a` and `b`'),
});

export type NodeRow = z.output<typeof nodeSchema>;

export function columnsOf(schema: z.ZodObject): [name: string, type: string, description: string][] {
  return Object.entries(schema.shape).map(([name, field]) => {
    const { title = '', description = '' } = z.globalRegistry.get(field) ?? {};
    return [name, title, description];
  });
}

/** Labels that are not simply the metaclass with `Definition` shortened to `Def`. */
export const LABELS: Record<string, string> = {
  LibraryPackage: 'Package',
  PortUsage: 'Port',
  ActionDefinition: 'Action',
  ActionUsage: 'Action',
  StateDefinition: 'StateMachine',
  AttributeDefinition: 'ValueType',
  DataType: 'ValueType',
  Class: 'Block',
  Structure: 'Block',
};

/** The metaclasses of what can be satisfied and verified. */
export const REQUIREMENT_KIND = /^((Satisfy)?Requirement|Concern|Viewpoint)(Usage|Definition)$/;

export function labelOf(metaclass: string): string {
  return LABELS[metaclass] ?? metaclass.replace(/(?<=.)Definition$/, 'Def');
}
