// Package tune corrects the split of a repeated launch by its measured times. It
// reads no clock and calls no driver, so that it runs on simulated machines too.
//
// A mix is a set of devices that run the launch together. A Tuner keeps to the best mix
// that it knows, and balances that mix's shares so that the devices finish together. Now
// and then it gives another mix, the challenger, a trial of a few calls.
//
// If the model gives all to a GPU that takes 6 ms, the CPU gets 1/256 and takes
// 0.15 ms, then 23% and 2.9 ms, then 33%, with which both take 4 ms.
//
// Start reading at Tuner.Observe. These are the rules, by file:
//
//   - warmup.go: A call that may have paid for a first use does not count, nor does a brief
//     trial call while each is faster than the last.
//   - mix.go, line.go: A mix remembers its last 32 calls, which give each device a line of
//     time against share. A line is believed only a little way above its measured share.
//   - rebalance.go: Shares do not change for less than 2%, the noise or a new plan's time, and
//     a change that would undo the last is halved. Long calls and guessed splits steal work.
//   - devices.go: A device that was never measured starts with the probe share, 1/256, which
//     one that is 200 times slower than the others still finishes in time. Its kernel is built
//     once the launch has run long enough to pay for that, and no trial waits for the build. Its
//     first trial waits likewise: the less, the likelier the device is to be faster, and hardly
//     at all if the first 12 calls take twice as long as the model said.
//   - explore.go, expect.go: The challenger is the candidate that may gain most. A mix that
//     has lost is tried again while it cannot be told from the best, ever more seldom.
//     What a device that has never run alone may gain rests on the model's doubt of it.
//   - budget.go: Trials are paid from an exploration budget, which starts at one or two calls'
//     time and earns a fortieth of each call; a young loop earns twice that. Resident data moves
//     only a few times over.
//   - trial.go, estimates.go: Mixes are compared by the calls on either side of each change
//     from one to another. More devices must gain; fewer need only not lose. A mix in which a
//     device had only a small share starts afresh once that device has run alone.
//   - search.go, topology.go: After 12 calls, a search proposes subsets of devices and cores.
//   - change.go: Several calls in a row that are far off a line start the learning afresh.
//     A mix that once beat today's best is rechecked every few calls.
//   - host.go: When calls slow down and other processes have the host's cores, the work leaves
//     those cores, and returns as soon as they are free.
package tune
