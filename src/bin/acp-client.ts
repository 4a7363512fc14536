import '../base/zod-settings.ts';
import { runClient } from '../providers/acp/client/main.ts';

void runClient(process.argv.slice(2)).then((exitCode) => process.stdout.write('', () => process.exit(exitCode)));
