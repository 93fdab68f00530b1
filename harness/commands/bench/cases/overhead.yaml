# Every workload runs bare and under every mode of every profiler. docs/comparing.md has the keys.

tools:
  - name: linesman
    version: "linesman "
    unsupported: [there is no command, has no option, unknown command]
  - name: perf
    version: "perf version "
    unsupported: [is not a perf-command, unknown option, memory events not supported]

workloads:
  - name: compute
    description: a chain of 75 million dependent multiplies
    command: "{workloads}/overhead compute"
  - name: system-calls
    description: 60,000 calls of getppid()
    command: "{workloads}/overhead system-calls"
  - name: page-faults
    description: 25,000 first touches of a page
    command: "{workloads}/overhead page-faults"
  - name: context-switches
    description: 8,000 round trips between two threads on one CPU
    command: "{workloads}/overhead context-switches"
  - name: threads
    description: 512 short threads, 64 at a time
    command: "{workloads}/overhead threads"
  - name: false-sharing
    description: two threads add to neighbouring words, 2 million times each
    command: "{workloads}/overhead false-sharing"

# Without -B -N --no-bpf-event, perf record reads its file again and rounds up to whole seconds.
modes:
  - name: count
    description: counts three software events
    needs: [perf-events]
    start_up: true
    runs:
      - &count
        tool: linesman
        command: stat -x , -e task-clock,page-faults,context-switches -o {out} -- {cmd}
        collects: counts
      - { <<: *count, tool: perf }

  - name: sample-1000
    description: samples on a timer at 1 kHz
    needs: [perf-events]
    start_up: true
    runs:
      - tool: linesman
        command: c2c record --source timer -F 1000 -o {out} -- {cmd}
        needs: [timer-source]
        collects: recording
      - tool: perf
        command: record -B -N --no-bpf-event -e cpu-clock -F 1000 -o {out} -- {cmd}
        collects: recording

  - name: sample-4000
    description: samples on a timer at 4 kHz
    needs: [perf-events]
    runs:
      - tool: linesman
        command: c2c record --source timer -F 4000 -o {out} -- {cmd}
        needs: [timer-source]
        collects: recording
      - tool: perf
        command: record -B -N --no-bpf-event -e cpu-clock -F 4000 -o {out} -- {cmd}
        collects: recording

  - name: sample-10000
    description: samples on a timer at 10 kHz
    needs: [perf-events]
    runs:
      - tool: linesman
        command: c2c record --source timer -F 10000 -o {out} -- {cmd}
        needs: [timer-source]
        collects: recording
      - tool: perf
        command: record -B -N --no-bpf-event -e cpu-clock -F 10000 -o {out} -- {cmd}
        collects: recording

  - name: c2c
    description: records memory accesses, with the default source and rate
    needs: [perf-events]
    start_up: true
    runs:
      - tool: linesman
        command: c2c record -o {out} -- {cmd}
        needs: [memory-sampling or timer-source]
        collects: recording
      - tool: perf
        command: c2c record -- -B -N --no-bpf-event -o {out} {cmd}
        needs: [memory-sampling]
        collects: recording

  - name: trace
    description: traces the entry of every system call
    needs: ["tracepoint:raw_syscalls:sys_enter"]
    start_up: true
    runs:
      - tool: linesman
        command: trace -e raw_syscalls:sys_enter --record {out} -- {cmd}
        collects: recording
      - tool: perf
        command: record -B -N --no-bpf-event -e raw_syscalls:sys_enter -o {out} -- {cmd}
        collects: recording
