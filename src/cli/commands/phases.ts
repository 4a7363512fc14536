import type { Command } from 'commander';

export function addPhasesCommands(_program: Command): void {}
