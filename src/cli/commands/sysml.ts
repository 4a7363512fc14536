import { type Command, Option } from 'commander';
import { count } from '../jobs/flags.ts';
import { examples, JSON_FLAG } from '../output.ts';

const actions = () => import('../sysml/actions.ts');
const PATH_FLAG = ['--path <root>', 'which indexed root (default: the first)'] as const;
const FILE_FLAG = ['--file <file>', 'which file, where several declare the name'] as const;

export function addSysmlCommands(program: Command): void {
  const sysml = program
    .command('sysml')
    .description('index and query SysML v2 models')
    .option('--storage <folder>', 'where graphs are kept (default: SYSMEDGRAPH_STORAGE_ROOT or ~/.sysmledgraph)')
    .addHelpText('after', examples('dev-triangle sysml analyze model', 'dev-triangle sysml query engine'));
  const env = () => {
    const { storage } = sysml.opts<{ storage?: string }>();
    return storage ? { ...process.env, SYSMEDGRAPH_STORAGE_ROOT: storage } : process.env;
  };
  const command = (usage: string, description: string, ...uses: string[]) =>
    sysml
      .command(usage)
      .description(description)
      .option(...JSON_FLAG)
      .addHelpText('after', examples(...uses.map((use) => `dev-triangle sysml ${use}`)));

  command('analyze <paths...>', 'index each folder of .sysml and .kerml files', 'analyze model', 'analyze . --strict')
    .option('--strict', 'exit 1 on a syntax error or an unresolved reference')
    .action(async (paths, options) => (await actions()).analyze(env(), paths, options));

  command('list', 'list the indexed roots', 'list').action(async (options) => (await actions()).list(env(), options));

  command('clean [path]', "delete a root's graph, or every graph", 'clean model').action(async (path, options) =>
    (await actions()).clean(env(), path, options),
  );

  command('query <words...>', 'find elements by name or documentation', 'query fuel pump', "query '*' --kind PartDef")
    .option('--kind <label>', 'only this label or metaclass')
    .option('--limit <count>', 'at most this many', count)
    .option(...PATH_FLAG)
    .action(async (words, options) => (await actions()).query(env(), words, options));

  command('impact <element>', 'follow dependencies from an element', 'impact Car::Engine --direction upstream')
    .addOption(
      new Option('--direction <way>', 'upstream: what uses it, and what it satisfies; downstream: what it uses')
        .choices(['upstream', 'downstream'])
        .default('downstream'),
    )
    .option('--max-depth <count>', 'at most this many steps', count)
    .option(...FILE_FLAG)
    .option(...PATH_FLAG)
    .action(async (target, options) => (await actions()).impact(env(), target, options));

  command(
    'trace',
    'list each requirement with what satisfies, verifies and tests it',
    'trace --gaps',
    'trace --format csv',
  )
    .addOption(new Option('--format <format>', 'how to print it').choices(['table', 'csv', 'json']).default('table'))
    .option('--gaps', 'only those with a gap, or a test that did not pass')
    .option(...PATH_FLAG)
    .action(async (options) => (await actions()).trace(env(), options));

  command(
    'draw [element]',
    "print one part, one requirement's trace or one change as Mermaid",
    'draw Car',
    'draw --base HEAD',
  )
    .option('--depth <count>', 'how many levels', count, 2)
    .option('--base <commit>', 'draw the change since this commit')
    .option('--head <commit>', 'and up to this one (default: the files as they stand)')
    .option(...FILE_FLAG)
    .option(...PATH_FLAG)
    .action(async (target, options) => (await actions()).picture(env(), target, options));

  command(
    'check [folder]',
    'exit 1 if a change brings errors or loses traces; needs no index',
    'check model',
    'check --base main',
  )
    .option('--base <commit>', 'look at the work since this (default: uncommitted edits, or else the last commit)')
    .action(async (folder, options) => (await actions()).check(env(), folder ?? '.', options));

  command('map [file]', 'print a Markdown map of the graph, or save it', 'map', 'map docs/model.md')
    .option(...PATH_FLAG)
    .action(async (file, options) => (await actions()).map(env(), file, options));

  command('export [root]', "print a root's whole graph as JSON", 'export model > graph.json').action(async (root) =>
    (await actions()).exportRoot(env(), root),
  );
}
