import type { Tool as McpTool, ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import { TriangleError } from './errors.ts';
import { clip } from './text.ts';
import { describeIssues, isRecord } from './validate.ts';

export type Answer = object;

/** What a long operation needs from whoever is waiting for it. */
export interface Caller {
  signal: AbortSignal;
  progress(message: string): void;
  /** Puts a yes-or-no question to the person. Anything but a yes is false. */
  confirm?(question: string): Promise<boolean>;
}

/** `reads` changes nothing, `adds` only adds or moves work on, and `destroys` can end or overwrite something. */
type Effect = 'reads' | 'adds' | 'destroys';

interface ToolFacts {
  name: string;
  /** When to call it. Every word is paid for in each client's context. */
  description: string;
  effect: Effect;
  /**
   * It only delegates, or keeps our own records, so `setup` lets it run unasked, as it does every tool that reads.
   * Never for one that can land, accept a risk, publish or edit the user's files, unless it then asks by itself.
   */
  routine?: true;
  /** Whether it reaches a service beyond this machine. */
  openWorld?: boolean;
  /** Names that it answers to but is not listed under. */
  aliases?: readonly string[];
  /** The result's fields, for the generated reference only. */
  returns: string;
  meta?: Record<string, unknown>;
}

interface ToolDeclaration<Context, Shape extends z.ZodRawShape> extends ToolFacts {
  input: Shape;
  run(args: z.output<z.ZodObject<Shape>>, context: Context, caller: Caller): Promise<Answer>;
}

export interface Tool<Context> extends ToolFacts {
  schema: z.ZodObject;
  call(args: unknown, context: Context, caller: Caller): Promise<Answer>;
}

/** The arguments of a core operation as its callers give them, before defaults are filled in. */
export type Arguments<Shape extends z.ZodRawShape> = z.input<z.ZodObject<Shape>>;

export function defineTool<Context, Shape extends z.ZodRawShape>({
  input,
  run,
  ...facts
}: ToolDeclaration<Context, Shape>): Tool<Context> {
  const schema = z.object(input);
  return {
    ...facts,
    schema,
    call: async (args, context, caller) => run(parseArguments(facts.name, schema, args), context, caller),
  };
}

/** Checks the arguments of a tool, a command or a route. A null counts as left out, as models use it that way. */
export function parseArguments<S extends z.ZodObject>(operation: string, schema: S, args: unknown): z.output<S> {
  const refuse = (problem: string) => new TriangleError('invalid_arguments', problem);
  const received = args ?? {};
  if (!isRecord(received)) throw refuse(`The arguments of ${operation} must be an object of names and values.`);
  // Gemini CLI adds wait_for_previous to every schema and forwards it.
  const given = Object.entries(received).filter(([key, value]) => value != null && key !== 'wait_for_previous');
  const unknown = given.map(([key]) => key).filter((key) => !Object.hasOwn(schema.shape, key));
  if (unknown.length > 0) {
    const allowed = Object.keys(schema.shape).join(', ') || 'none';
    throw refuse(`Unknown argument for ${operation}: ${clip(unknown.join(', '), 300)}. Its arguments are: ${allowed}.`);
  }
  // Callers of the Python original send an empty string for a value that they do not have.
  const meant = given.filter(([key, value]) => value !== '' || !schema.shape[key].safeParse(undefined).success);
  const result = schema.safeParse(Object.fromEntries(meant), { reportInput: true });
  if (result.success) return result.data;
  throw new TriangleError('invalid_arguments', ({ nameOf }) => {
    const problems = describeIssues(result.error, nameOf);
    return `Invalid arguments for ${nameOf(operation)}: ${problems}. Correct them and try again.`;
  });
}

/** The entry in `tools/list`. Size limits are enforced but not listed: no model needs them, and each costs context. */
export function listing<Context>(tool: Tool<Context>): McpTool {
  const { properties = {}, required } = z.toJSONSchema(tool.schema, {
    io: 'input',
    override({ jsonSchema }) {
      for (const key of ['minLength', 'maxLength', 'maxItems', 'minimum', 'maximum', 'exclusiveMinimum']) {
        delete jsonSchema[key];
      }
    },
  });
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: { type: 'object', properties: Object(properties), required },
    annotations: annotations(tool),
    _meta: tool.meta,
  };
}

export function isRoutine({ effect, routine }: ToolFacts): boolean {
  return effect === 'reads' || routine === true;
}

function annotations({ effect, openWorld = false }: ToolFacts): ToolAnnotations {
  return effect === 'reads'
    ? { readOnlyHint: true, openWorldHint: openWorld }
    : { readOnlyHint: false, destructiveHint: effect === 'destroys', openWorldHint: openWorld };
}
