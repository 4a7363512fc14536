import { runAsWrapper } from '../system/windows-wrapper.ts';

runAsWrapper(process.argv.slice(2));
