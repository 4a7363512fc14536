import '../src/base/zod-settings.ts';
import { messageOf } from '../src/base/errors.ts';
import { homePaths } from '../src/base/home.ts';
import { VERSION } from '../src/base/install.ts';
import { redact } from '../src/base/redact.ts';
import { serve } from '../src/base/serve.ts';
import { openDesk } from './desk.ts';
import { reportServer } from './server.ts';

const [flag] = process.argv.slice(2);
const paths = homePaths(process.env);

if (flag === '--version' || flag === '-V') {
  console.log(VERSION);
} else if (flag === '--help' || flag === '-h') {
  console.log('The report-only MCP server of Dev Triangle, over stdio. `dev-triangle setup` registers it.');
} else {
  void serve(reportServer, async () => ({
    paths,
    desk: openDesk(paths, process.env),
    logDefect: (error) => console.error(redact(messageOf(error))),
  }));
}
