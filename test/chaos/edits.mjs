/** The files that a worker, local or in the cloud, writes for the goal `Add the part NAME (MANNER).` */
export function editsFor(prompt, isRepair) {
  const [, name, manner] = /Add the part (\S+) \((\w+)\)/.exec(prompt);
  const [family] = name.split('.');
  const slot = manner === 'rival' && !isRepair ? family : name;
  const isBroken = manner === 'hopeless' || (manner === 'broken' && !isRepair);
  const isSloppy = manner === 'sloppy' && !isRepair;
  const files = {
    [`parts/${name}`]: `slot ${slot}\n${isBroken ? 'broken\n' : ''}${isSloppy ? 'sloppy\n' : ''}`,
    // Several pages long, so that a full disk can cut it short.
    [`notes/${manner === 'clashing' ? family : name}`]: `${name} is done.\n`.repeat(1000),
    ...(manner === 'intrusive' && { 'edited.txt': 'Changed by a worker.\n' }),
  };
  return { name, manner, files };
}
