// Loaded into every Node process of a runner's machine. It names the lease that a supervisor works under to the
// database and to the remote's hooks, so that the audit need not take the product's word for who wrote and pushed.
const [, script, , , runnerId] = process.argv;
if (script?.endsWith('team-supervisor.cjs')) process.env.PGAPPNAME = `lease ${runnerId}`;
