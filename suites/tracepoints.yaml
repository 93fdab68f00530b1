suite: tracepoints
description: Tracepoints fire once for each thing done, and their fields say what was done.

# The workload states every record that it must cause, with its fields, so nearly all is exact.
defaults:
  workload: tracepoints
  probe: trace
  evidence: kernel
  parallel: true
  # Records of several threads come in any order. Where it matters, a check expects 0.
  metrics: {reordered: {better: neither}}
  try:
    - Print the records with `linesman trace -i`, and compare them with truth.txt beside them.
    - Boot another kernel. If the check passes there, bisect between the two with --bisect.
  needs: [tracepoint:syscalls:sys_enter_lseek]
  with: {events: syscalls:sys_enter_lseek}

checks:
  - name: syscall-count
    description: N system calls give exactly N records.
    causes:
      kernel: Records are dropped or doubled between the tracepoint and the ring buffer.
    args: [seeks, calls=5000]
    expect:
      - records == truth.calls
      - lost == 0

  - name: syscall-arguments
    description: Each record has the arguments that were passed, all 64 bits of them.
    causes:
      kernel: The format file disagrees with the record, or arguments come from the wrong registers.
    args: [seeks]
    expect: &exactly-as-stated
      - matched == stated
      - unstated == 0
      - reordered == 0

  - name: syscall-registers
    description: The raw tracepoint has the call's number and all six argument registers.
    causes:
      kernel: The architecture's syscall_get_arguments() is wrong.
    needs: [tracepoint:raw_syscalls:sys_enter]
    args: [registers]
    with: {events: raw_syscalls:sys_enter}
    expect: *exactly-as-stated

  - name: syscall-results
    description: Each entry is followed by its exit, with the result or the negative error number.
    causes:
      kernel: The result is cut to 32 bits or loses its sign, or two events' records are mixed up.
    needs: [tracepoint:syscalls:sys_exit_lseek]
    args: [results]
    with: {events: [syscalls:sys_enter_lseek, syscalls:sys_exit_lseek]}
    expect: *exactly-as-stated

  - name: filter
    description: A filter in the kernel keeps exactly the records that match it.
    causes:
      kernel: The filter is ignored, or reads the wrong field.
    args: [seeks]
    with: {filter: whence == 2}
    expect:
      - records == truth.from_end
      - min.whence == 2
      - unstated == 0

  - name: enable-and-disable
    description: Calls are recorded while the event is enabled, and not before, between or after.
    causes:
      kernel: PERF_EVENT_IOC_ENABLE or _DISABLE returns before it has taken effect.
    args: [regions]
    expect: *exactly-as-stated

  - name: lost-accounting
    description: When the ring buffer overflows, records kept and reported lost add up to the calls.
    causes:
      kernel: It drops records without counting them.
    # Before Linux 6.0 a loss at the very end goes unreported.
    needs: [lost-counts]
    args: [seeks, calls=5000]
    with: {ring_kib: 4}
    metrics: {"*": {better: neither}} # the loss is meant, and its size is chance
    expect:
      - records + lost == truth.calls
      - unstated == 0
      - records > 0

  - name: threads
    description: New threads inherit the event, and each record names the thread that caused it.
    causes:
      kernel: Inheritance is broken, or a context switch leaves the wrong thread's event in place.
    args: [threads]
    expect:
      - matched == stated
      - unstated == 0

  - name: timestamps
    description: Each record's time lies between clock readings taken before and after its call.
    causes:
      kernel: The event ignores its clockid, or the kernel's clock and the vDSO's disagree.
    args: [timed]
    expect: *exactly-as-stated

  - name: cpus
    description: Records name the CPU that the thread was pinned to, and merge into the right order.
    causes:
      kernel: A record reached another CPU's ring buffer.
      firmware: It left the CPUs' clocks out of step.
    args: [tour]
    expect: *exactly-as-stated

  - name: sched-switch
    description: sched_switch names the thread that leaves and the one that follows it.
    causes:
      kernel: The previous and the next task are exchanged, or their ids or names are stale.
    needs: [tracepoint:sched:sched_switch]
    args: [switches, calls=500]
    with: {events: sched:sched_switch}
    metrics: {missing: {better: neither}} # it follows the load on the machine
    expect:
      # On a busy CPU another task may come between the two, but it then runs a whole time slice.
      - matched >= stated / 2
      - unstated == 0

  - name: fault-addresses
    description: Each page touched gives one fault, with the exact address and the kind of access.
    causes:
      kernel: The fault address is read too late.
      hypervisor: It reports the address wrongly.
    needs: [tracepoint:exceptions:page_fault_user]
    args: [faults]
    with: {events: exceptions:page_fault_user}
    expect: *exactly-as-stated

  - name: signals
    description: Each signal delivered is reported with its number, its negative code and its handler.
    causes:
      kernel: A signed 32-bit field loses its sign, or signals are merged.
    needs: [tracepoint:signal:signal_deliver]
    args: [signals]
    with: {events: signal:signal_deliver}
    expect: *exactly-as-stated

  - name: thread-names
    description: Each renaming is reported with the old and the new name, whatever their lengths.
    causes:
      kernel: A string of fixed size is cut short or keeps the end of an earlier one.
    needs: [tracepoint:task:task_rename]
    args: [renames]
    with: {events: task:task_rename}
    expect: *exactly-as-stated

  - name: fork-and-exec
    description: Each fork names parent and child, and each exec the path that was given.
    causes:
      kernel: Children do not inherit the event, or a dynamic string has the wrong offset or length.
    needs: [tracepoint:sched:sched_process_fork, tracepoint:sched:sched_process_exec]
    args: [children]
    with: {events: [sched:sched_process_fork, sched:sched_process_exec]}
    expect: *exactly-as-stated
