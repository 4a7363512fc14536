import { errorFields, type ServerDeclaration } from '../../base/serve.ts';
import type { Runtime } from '../../system/runtime.ts';
import { registerResources } from './resources.ts';
import { sysmlTools } from './tools.ts';

export const sysmlServer: ServerDeclaration<Runtime> = {
  name: 'sysmledgraph',
  instructions:
    'A graph of SysML v2 and KerML models. Index a folder with indexDbGraph, find elements with query, and call ' +
    'impact with direction upstream before you change one. After editing, detect_changes shows what broke, and trace the gaps. ' +
    'Index again when an answer says stale.',
  tools: sysmlTools,
  failure: (error) => ({ ok: false, ...errorFields(error) }),
  extension: { capabilities: { resources: {} }, register: registerResources },
};
