import type { ServerDeclaration } from '../../base/serve.ts';
import type { Runtime } from '../../system/runtime.ts';
import { healthTools } from './health/tools.ts';
import { julesTools } from './jules/tools.ts';
import { publishTools } from './publish/tools.ts';

export const controlServer: ServerDeclaration<Runtime> = {
  name: 'dev-triangle-mcp',
  instructions: '',
  tools: [...julesTools, ...publishTools, ...healthTools],
};
