import { runCargo } from './cargo.ts';
import { runGo } from './go.ts';
import { SCRATCH, withdraw } from './recorder.ts';
import { layOut } from './scratch.ts';

// Stands in for `go` and `cargo` at the front of the PATH. Without our folder there, the name leads to the real one.
withdraw('PATH', layOut(SCRATCH).bin);
const [program, ...args] = process.argv.slice(2);
void (program === 'go' ? runGo(args) : runCargo(args)).then((code) => {
  process.exitCode = code;
});
