// One trial, in a process of its own, so that no contender warms up or litters for another.
import { SCENARIOS } from './scenarios/index.js';

const [scenario, contender, servers] = process.argv.slice(2);
const figures = await SCENARIOS[scenario].trial(JSON.parse(servers), contender);
process.send(figures, () => process.exit(0));
