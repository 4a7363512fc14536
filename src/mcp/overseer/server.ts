import type { ServerDeclaration } from '../../base/serve.ts';
import type { Runtime } from '../../system/runtime.ts';

export const overseerServer: ServerDeclaration<Runtime> = { name: 'overseer-mcp', instructions: '', tools: [] };
