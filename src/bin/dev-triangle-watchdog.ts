import { homePaths } from '../base/home.ts';
import { watch } from '../phases/watchdog.ts';

const [jobId = '', pid, started = ''] = process.argv.slice(2);
if (/^phase-[\w-]+$/.test(jobId)) void watch(homePaths(process.env), jobId, { pid: Number(pid), started });
