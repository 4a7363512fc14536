import type { Env } from '../../base/home.ts';
import type { Files } from './files.ts';
import type { Step } from './steps.ts';

/**
 * Steps of a setup that install dependencies, in two parts. The first runs none of the project's code and reads only
 * `inputs`, so what it makes holds for every tree that has those. The second is whatever may read the source.
 */
export interface Install {
  /** How many steps it stands for. */
  steps: number;
  /** The first part. */
  fetch: string[];
  /** Asked once `fetch` has run, since it depends on the packages. `fetch` here ends the first part. */
  rest(): Promise<{ fetch: string[]; finish: string[] }>;
  /** Files, from the top of the workspace. */
  inputs: string[];
  /** Without this, the first part has put its work somewhere else. */
  makes?: string;
  /** No lockfile pins the versions, so a later install may choose others. */
  floats: boolean;
  toolchain: Toolchain;
}

export interface Toolchain {
  /** Prints what tells this interpreter from another. */
  probe: [program: string, ...args: string[]];
  /** The package manager, where it is a program of its own. */
  manager?: string;
  /** The user's own settings for it. */
  settings: string[];
}

/** Undefined unless the first of the steps is an install whose two parts can be told apart. */
export type Recogniser = (steps: [Step, ...Step[]], files: Files, env: Env) => Promise<Install | undefined>;
