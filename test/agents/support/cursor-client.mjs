// Drives Cursor's own SDK through the life of an agent, and prints what it made of the answers.
import { Agent, Cursor } from '@cursor/sdk';

const [url, startingRef] = process.argv.slice(2);
const nameOf = (promise) => promise.then(String, ({ name, code }) => `${name} ${code}`);
const cloud = { repos: [{ url, startingRef }], autoCreatePR: false };

const me = await Cursor.me();
const refused = await nameOf(Cursor.me({ apiKey: 'wrong' }));
const agent = await Agent.create({ name: 'Sum', cloud });
const first = await agent.send('Do it');
const streamed = [];
for await (const { type } of first.stream()) streamed.push(type);
const finished = await first.wait();

await Agent.archive(agent.agentId);
const archived = await nameOf(agent.send('More'));
await Agent.unarchive(agent.agentId);
const second = await agent.send('More');
const busy = await nameOf((await Agent.resume(agent.agentId)).send('Even more'));
await second.cancel();
const { status } = await Agent.getRun(second.id, { runtime: 'cloud', agentId: agent.agentId });
const usage = await agent.getUsage();
const missing = await nameOf(Agent.get('bc-00000000-0000-4000-8000-000000000000'));

console.log(JSON.stringify({ me, refused, streamed, finished, archived, busy, status, usage, missing }));
process.exit();
