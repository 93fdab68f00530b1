suite: sharing
version: 1
description: Cache-line contention, planted and then looked for.

# Each scenario is checked with the hardware's memory samples, and again with what any machine has.
# The hardware thresholds come from published perf c2c reports; docs/sharing-and-numa.md lists them.
# A "transfer" is a load that another core's cache served: HITM, or a peer hit on Arm.

defaults:
  parallel: true

checks:
  # ---- Inferred: timer samples with decoded addresses

  - needs: [cores >= 2, timer-source]
    evidence: inferred
    workload: sharing
    probe: c2c
    with: {frequency: 4000}
    causes:
      kernel: The user registers or the addresses in timer samples are wrong.
      hypervisor: It runs both threads on one core.
    try: See whether sharing/atomic-writers-timing passes. If it does, boot another kernel.
    variants:
      - expect:
          # The workload does nothing else, so no other line has a part worth naming.
          - object.counters.share >= 0.9
          - object.counters.rank == 1
          - object.counters.false_sharing == 1
          - &exact
            # Addresses are worked out or left out, never guessed. And a line is clean because every
            # access was seen and none conflicts, not because none was seen.
            - object.counters.touches_missed == 0
            - object.counters.misplaced == 0
          - object.counters.wrong_cpu == 0
        variants:
          - name: atomic-writers-inferred
            description: Two threads add atomically to neighbouring words.
            args: [atomic-writers]
          - name: plain-writers-inferred
            description: Two threads increment neighbouring words without atomics.
            args: [plain-writers]
          - name: writer-and-readers-inferred
            description: One thread adds atomically while others read neighbouring words.
            args: [writer-and-readers]

      - expect: [lines == 0, *exact]
        variants:
          - name: atomic-writers-padded-inferred
            description: The same atomic writers, each on a line of its own.
            args: [atomic-writers, padded=1]
          - name: plain-writers-padded-inferred
            description: The same plain writers, each on a line of its own.
            args: [plain-writers, padded=1]
          - name: writer-and-readers-padded-inferred
            description: The same writer and readers, each on a line of its own.
            args: [writer-and-readers, padded=1]
          - name: read-only-inferred
            description: Two threads only read one line, which costs nothing.
            args: [read-only]

      - name: true-sharing-inferred
        description: Two threads add atomically to the same word.
        args: [true-sharing]
        expect:
          - object.counters.true_sharing == 1
          - object.counters.rank == 1
          - false_sharing.lines == 0
          - *exact
        variants:
          - name: ping-pong-inferred
            description: Two threads take turns on one word.
            args: [ping-pong]

      - name: three-lines-inferred
        description: Three lines are contended for 3, 2 and 1 parts of the time.
        args: [three-lines, milliseconds=500]
        expect:
          # Lines chosen by the clock miss by at most 2.3 points in trials, on idle or busy CPUs.
          - object.hot.share within 0.05 of truth.hot.share
          - object.warm.share within 0.05 of truth.warm.share
          - object.cool.share within 0.05 of truth.cool.share
          - object.hot.rank == 1
          - false_sharing.lines == 3

  # ---- Timing: the workload's own clock, while its threads really ran together

  - name: atomic-writers-timing
    description: Atomic writers on one line are slower than their padded twin.
    causes:
      firmware: Its tables list two threads of one core as separate cores.
      hypervisor: It runs two of the guest's cores on one of its own.
    try: Look the CPUs up in `lscpu -e`, and repeat it on others with --cpus.
    needs: [cores >= 2]
    evidence: timing
    workload: sharing
    probe: none
    args: [atomic-writers, milliseconds=150, crowding=1]
    control: {args: [atomic-writers, milliseconds=150, padded=1]}
    retries: 5
    metrics: {truth.nanoseconds: {unit: ns}}
    given: &separate-cores
      # A host may put two of a guest's cores on one of its own, and then no line moves. Separate
      # cores measure 1.0 to 1.1, and a shared one 1.8 or more. On bare metal that is a fault.
      - truth.crowding <= 1.3 if not bare-metal
    expect:
      # Measured contrasts start at 2; two runs of the same thing differ by less than 1.3.
      - truth.nanoseconds / control.truth.nanoseconds >= 1.3
    variants:
      - name: writer-and-readers-timing
        description: Readers on its line slow an atomic writer down.
        args: [writer-and-readers, milliseconds=150, crowding=1]
        control: {args: [writer-and-readers, milliseconds=150, padded=1]}

  # ---- Kernel: watchpoints count every access, so these are exact

  - evidence: kernel
    workload: sharing
    probe: count
    causes:
      kernel: Debug registers are not switched with the thread.
      hypervisor: It drops their traps.
    try: See whether counters/watchpoint-writes passes, and in a guest, run both on its host.
    variants:
      - name: plain-writers-stores
        description: Each plain writer's stores land on its own word, and nowhere else.
        needs: [cores >= 2, watchpoints >= 3]
        args: [plain-writers, operations=2000, milliseconds=10000]
        with:
          events:
            first: mem:@counters/8:w:u
            second: mem:@counters+8/8:w:u
            unused: mem:@counters+16/8:w:u
        expect:
          - count.first == truth.operations / 2
          - count.second == truth.operations / 2
          - count.unused == 0
        variants:
          - name: atomic-writers-stores
            description: Each atomic writer's stores land on its own word, and nowhere else.
            # A watchpoint's trap between an exclusive load and its store makes it retry for ever.
            needs: [arch:x86_64 or flag:atomics]
            args: [atomic-writers, operations=2000, milliseconds=10000]

      - name: ping-pong-stores
        description: Every hand-off is one store.
        needs: [cores >= 2, watchpoints]
        args: [ping-pong, handoffs=2000]
        with:
          events:
            stores: mem:@counters/8:w:u
        expect:
          - count.stores == truth.handoffs

      - name: load-store-mix
        description: Three loads to each store, and three stores on one word to each on the next.
        needs: [watchpoints >= 4]
        args: [mix, operations=4096, milliseconds=10000]
        # x86 cannot watch loads alone: they are the accesses that are not stores.
        with:
          events:
            first_stores: mem:@counters/8:w:u
            first_accesses: mem:@counters/8:rw:u
            second_stores: mem:@counters+8/8:w:u
            second_accesses: mem:@counters+8/8:rw:u
        expect:
          - count.first_accesses + count.second_accesses == truth.loads + truth.stores
          - count.first_stores == truth.stores * 3 / 4
          - count.second_stores == truth.stores / 4

  # ---- Hardware: PEBS, IBS, SPE or POWER's marked events

  - name: memory-trial
    description: The memory source that the kernel advertises gives addresses and data sources.
    causes:
      kernel: The driver does not fill in samples for this model.
      firmware: It has turned the facility off.
    try: See `memory-trial` in `linesman doctor`, then update the kernel and the microcode.
    needs: [memory-sampling]
    evidence: kernel
    probe: none
    expect:
      - machine.memory-trial == 1

  - evidence: hardware
    each: core-type
    workload: sharing
    probe: c2c
    causes:
      kernel: The driver decodes the source, address or weight of samples wrongly for this model.
      silicon: An erratum in the CPU's memory sampling.
    try: Read the recording with `linesman c2c report -i`, then update the kernel and the microcode.
    variants:
      - needs: [hitm, cores >= 2, l2-caches >= 2]
        given: *separate-cores
        variants:
          - name: writer-and-readers-hitm
            description:
              Loads of a line that another core keeps writing are served by that core's cache.
            args: [writer-and-readers, milliseconds=1000, crowding=1]
            control: {args: [writer-and-readers, milliseconds=1000, padded=1]}
            expect:
              # The sparsest published reports have 99 to 137 on a known line.
              - object.counters.transfers >= 50
              - object.counters.rank == 1
              # Published for Intel, whose threshold was to keep L1 hits out: 7-66% of the line's
              # loads. IBS and POWER have no threshold, and Golden Cove's lets L1 hits through.
              - object.counters.transfer_miss_rate >= 0.02 if vendor:intel
              # Published: 75-100% of all HITM. Arm's peer hits vary too widely.
              - object.counters.transfer_share >= 0.5 if snoop-hitm
              # Published means run from 75 to 27,000 cycles. None is POWER's.
              - object.counters.transfer_latency >= 40 if not vendor:ibm
              # A padded program still has stray HITM, so this is not 0.
              - control.object.counters.transfers <= 0.1 * object.counters.transfers
              # Loads and stores are where the threads say. 1% allows for samples around a switch.
              - object.counters.misplaced <= 0.01
              - object.counters.wrong_cpu <= 0.01
              # IBS also samples operations that are neither loads nor stores.
              - unparsed_share <= 0.01 if not vendor:amd
            variants:
              - name: atomic-writers-hitm
                description: Two threads add atomically to neighbouring words.
                args: [atomic-writers, milliseconds=1000, crowding=1]
                control: {args: [atomic-writers, milliseconds=1000, padded=1]}
                variants:
                  - name: true-sharing-hitm
                    description: Two threads add atomically to the same word.
                    args: [true-sharing, milliseconds=1000, crowding=1]
              - name: ping-pong-hitm
                description: Two threads take turns on one word.
                args: [ping-pong, milliseconds=1000, crowding=1]

          - name: read-only-hitm
            description: A line that is only read stays in every reader's cache.
            args: [read-only, milliseconds=1000, crowding=1]
            control: {args: [writer-and-readers, milliseconds=1000]}
            expect:
              - object.counters.transfers <= 0.1 * control.object.counters.transfers
              - control.object.counters.transfers >= 50

          - name: three-lines-hitm
            description: Three lines are contended for 3, 2 and 1 parts of the time.
            args: [three-lines, milliseconds=3000, crowding=1]
            expect:
              # No published report says how closely HITM follows time, so only the order counts.
              - object.hot.transfers > object.warm.transfers
              - object.warm.transfers > object.cool.transfers
              - object.cool.transfers >= 50
              - object.hot.rank == 1

      - name: plain-writers-addresses
        description: Plain writers give almost no HITM, but their samples name thread and offset.
        needs: [memory-sampling, cores >= 2]
        args: [plain-writers, milliseconds=1000]
        expect:
          - object.counters.samples >= 50
          - object.counters.threads_found == truth.threads
          - object.counters.misplaced <= 0.01
          - object.counters.wrong_cpu <= 0.01

      - name: store-distribution
        description: Sampled stores fall 3 to 1 on two words, as they were made.
        # SPE's latency filter drops stores that hit the cache.
        needs: [memory-sampling, memory-stores, not arch:aarch64]
        args: [mix, milliseconds=2000]
        expect:
          # With 400 stores, 10 points are more than four standard deviations.
          - object.counters.store_error <= 0.10
          - object.counters.stores >= 400
          - object.counters.misplaced <= 0.01
