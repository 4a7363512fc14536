import type { Tool } from '../../../base/tool.ts';
import type { Runtime } from '../../../system/runtime.ts';

export const julesTools: Tool<Runtime>[] = [];
