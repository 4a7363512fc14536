import type { ServerDeclaration } from '../../base/serve.ts';
import type { Runtime } from '../../system/runtime.ts';

export const sysmlServer: ServerDeclaration<Runtime> = { name: 'sysmledgraph', instructions: '', tools: [] };
