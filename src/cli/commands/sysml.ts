import type { Command } from 'commander';

export function addSysmlCommands(_program: Command): void {}
