import * as z from 'zod';
import { countFitting, PAGE_CHARS } from '../../base/answer.ts';
import { TriangleError } from '../../base/errors.ts';
import { type Caller, defineTool, type Tool } from '../../base/tool.ts';
import { name } from '../../base/validate.ts';
import { reference } from '../../phases/arguments.ts';
import type { Workspace } from '../../phases/workspace.ts';
import type { Runtime } from '../../system/runtime.ts';

const repository = z.object({
  repo: name().optional().describe('Absolute path of the repository or a plan in it, or a name below base_path'),
  repo_root: name().optional().describe('Same as repo'),
  repo_name: name().optional().describe('Same as repo'),
});

export const phase = reference.optional().describe('Id or name');
export const sameAsPhase = reference.optional().describe('Same as phase');
export const offset = z.int().min(0).default(0);

interface Declaration<Shape extends z.ZodRawShape>
  extends Pick<Tool<Runtime>, 'name' | 'description' | 'effect' | 'routine' | 'returns'> {
  input: Shape;
  mayCreateRepository?: boolean;
  run(args: z.output<z.ZodObject<Shape>>, workspace: Workspace, caller: Caller): Promise<object>;
}

/** A tool that works on one repository, answers to `overseer.NAME` as well, and says `success`. */
export function overseerTool<Shape extends z.ZodRawShape>(declaration: Declaration<Shape>): Tool<Runtime> {
  const { input, run, mayCreateRepository, ...facts } = declaration;
  const own = z.object(input);
  return defineTool({
    ...facts,
    aliases: [`overseer.${facts.name}`],
    input: { ...repository.shape, ...input },
    async run(args, runtime: Runtime, caller) {
      const repo = oneOf(repository.parse(args));
      if (repo === undefined)
        throw new TriangleError('invalid_arguments', "repo is required. Give the repository's path.");
      const { openWorkspace } = await import('../../phases/workspace.ts');
      const workspace = await openWorkspace(runtime, repo, { mayBeNew: mayCreateRepository });
      const result = await run(own.parse(args), workspace, caller);
      if (facts.effect !== 'reads') await (await import('../../phases/run/progress.ts')).wakeRun(workspace);
      return { success: true, ...result };
    },
  });
}

/** The value of an argument that goes by several names. */
export function oneOf<T>(spellings: Record<string, T | undefined>): T | undefined {
  const given = Object.entries(spellings).filter(([, value]) => value !== undefined);
  if (new Set(given.map(([, value]) => value)).size <= 1) return given[0]?.[1];
  const names = given.map(([key]) => key).join(' and ');
  throw new TriangleError('invalid_arguments', `${names} mean the same, yet differ. Give only one of them.`);
}

/** `result` with as much of one list as fits beside the rest, and `next_offset` if there is more. */
export function paged<Key extends string>(result: Record<Key, readonly unknown[]>, key: Key, from: number): object {
  const rest = result[key].slice(from);
  const room = PAGE_CHARS - JSON.stringify({ ...result, [key]: [] }).length;
  const count = countFitting(rest, Math.max(room, PAGE_CHARS / 4));
  return { ...result, [key]: rest.slice(0, count), next_offset: count < rest.length ? from + count : undefined };
}
