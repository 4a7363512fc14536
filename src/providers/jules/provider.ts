import type { CloudWorker } from '../contract.ts';

export declare const julesProvider: CloudWorker;
