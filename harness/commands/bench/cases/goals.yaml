# linesman's speed goals. Each is a ratio within one run, so it can be judged on any machine.

goals:
  - name: stat-start-up
    description: counting a program that does nothing
    needs: [perf-events]
    rounds: 30
    runs:
      - { tool: linesman, command: stat -e task-clock -- true, prints: task-clock }
      - { tool: perf, command: stat -e task-clock -- true, prints: task-clock }
    expect:
      - goal: stat takes at most 0.32 of perf's time
        ratio: [linesman, perf]
        at_most: 0.32

  - name: record-start-up
    description: recording a program that does nothing
    needs: [perf-events]
    rounds: 10
    runs:
      - tool: linesman
        command: c2c record -o {out} -- true
        needs: [memory-sampling or timer-source]
        collects: recording
      - tool: perf
        command: record -B -N --no-bpf-event -o {out} true
        collects: recording
    expect:
      - goal: c2c record takes at most 0.05 of perf record's time
        ratio: [linesman, perf]
        at_most: 0.05

  - name: timer-slowdown
    description: a compute-bound program under the timer source at its default rate
    needs: [timer-source]
    workload: "{workloads}/overhead compute percent=300"
    rounds: 10
    runs:
      - tool: linesman
        command: c2c record --source timer -o {out} -- {cmd}
        collects: recording
    expect:
      - goal: the timer source slows a program by at most 5%
        ratio: [linesman, bare]
        measure: own_seconds
        at_most: 1.05

  # Only a program with a second thread gets watchpoints, and each hit costs it a trap.
  - name: watched-slowdown
    description: two compute-bound threads that read one table, under the timer source and its watchpoints
    needs: [timer-source, watchpoints, cpus >= 2]
    workload: "{workloads}/overhead compute-pair percent=300"
    rounds: 10
    runs:
      - tool: linesman
        command: c2c record --source timer -o {out} -- {cmd}
        collects: recording
    expect:
      - goal: with watchpoints, it slows two threads by at most 5%
        ratio: [linesman, bare]
        measure: own_seconds
        at_most: 1.05

  - name: tracked-slowdown
    description: two threads that allocate, fill and free short texts, with their heap objects followed
    needs: [timer-source, cpus >= 2]
    workload: "{workloads}/overhead allocations percent=300"
    rounds: 10
    runs:
      - tool: linesman
        command: c2c record --source timer -o {out} -- {cmd}
        collects: recording
    expect:
      - goal: following allocations slows a program that does little else by at most 10%
        ratio: [linesman, bare]
        measure: own_seconds
        at_most: 1.10

  - name: short-threads
    description: 512 threads that are shorter than a tick, under the timer source at its default rate
    needs: [timer-source]
    workload: "{workloads}/overhead threads"
    rounds: 40
    runs:
      - tool: linesman
        command: c2c record --source timer -o {out} -- {cmd}
        collects: recording
      - tool: perf
        command: record -B -N --no-bpf-event -e cpu-clock -F 997 -o {out} -- {cmd}
        collects: recording
      # The floor: to name data, the kernel must report each mapping of it, and so each stack.
      - tool: perf
        variant: data
        command: record -B -N --no-bpf-event -e cpu-clock -F 997 -d -o {out} -- {cmd}
        collects: recording
    expect:
      - goal: short threads take no longer than under perf record
        ratio: [linesman, perf]
        measure: own_seconds
        at_most: 1

  # Each states the mean time of a pass, with no file written. perf's benchmark leaves out the kernel
  # and namespaces, as the variant "alike" does. Each pass loads the BPF iterator anew, where it can.
  - name: synthesis
    description: describing every process on one thread, with one of 1,000 threads and 30,000 mappings
    background: "{workloads}/crowd"
    ready: ready
    rounds: 30
    runs:
      - &synthesize
        tool: linesman
        command: synth -a --time 3
        clock: "passes:"
        clock_unit: 0.000001
      - { <<: *synthesize, variant: alike, command: synth -a --no-kernel --no-namespaces --time 3 }
      - tool: perf
        command: bench internals synthesize --mt -m 1 -M 1 -I 3
        clock: "Average synthesis took:"
        clock_unit: 0.000001
    expect:
      - goal: synth -a, with namespaces, is at least twice as fast as perf without them
        ratio: [perf, linesman]
        measure: own_seconds
        at_least: 2
      - goal: on the same work, it is at least 3 times as fast
        ratio: [perf, linesman alike]
        measure: own_seconds
        at_least: 3

  # The floor is the library's reader, which decodes each record once and in the file's order.
  - name: c2c-report
    description: reporting on a million generated samples, 40% of them on 200 contended lines
    generated: true
    prepare: ["{workloads}/generate_recording {scratch}/1M.data 1000000"]
    rounds: 16
    runs:
      - &report
        tool: linesman
        command: c2c report -i {scratch}/1M.data --stdio --no-source
        prints: " 1000000"
      - { <<: *report, tool: perf }
      - tool: linesman
        variant: floor
        command: dump --stats -i {scratch}/1M.data
        prints: " 1000000"
    expect:
      - goal: c2c report is at least 25 times as fast as perf's
        ratio: [perf, linesman]
        at_least: 25
      # Either of the next two is enough.
      - goal: it is at least 100 times as fast, a figure set for Zen 4
        ratio: [perf, linesman]
        at_least: 100
      - goal: c2c report takes at most twice as long as only decoding the records
        ratio: [linesman, linesman floor]
        at_most: 2
      - goal: c2c report takes at most a fiftieth of perf's memory
        ratio: [linesman, perf]
        measure: peak_bytes
        at_most: 0.02

  # perf 6.1 ends each question to addr2line with a comma, and waits for "??". binutils 2.40 takes
  # that for address 0, which a kernel has, so perf would wait for ever. Its addr2line here gets an
  # address that no kernel has. Later ones, which pass -a, need no help.
  - name: c2c-report-names
    description: naming the variables and source lines of generated samples all over a real kernel
    generated: true
    borrows:
      file: /usr/lib/debug/boot/vmlinux-*
      variable: LINESMAN_VMLINUX
      package: Debian's linux-image-cloud-amd64-dbg
    prepare:
      - "{workloads}/generate_recording {scratch}/kernel.data 100000 {scratch}/borrowed"
      - - sh
        - -c
        - printf '%s' "$1" >"$0" && chmod +x "$0"
        - "{scratch}/addr2line"
        - |
          #!/bin/sh
          PATH=${PATH#*:}
          case " $* " in *" -a "*) exec addr2line "$@" ;; esac
          sed -u 's/^,$/ffffffffffffffff/' | addr2line "$@"
    rounds: 12
    runs:
      - tool: linesman
        command: c2c report -i {scratch}/kernel.data --stdio -k {scratch}/borrowed
        prints: ".c:"
      - tool: perf
        command: >-
          --exec-path={scratch}/ c2c report -i {scratch}/kernel.data --stdio -k {scratch}/borrowed
        prints: ".c:"
    expect:
      - goal: with a kernel's DWARF, c2c report is at least 10 times as fast as perf's
        ratio: [perf, linesman]
        at_least: 10
      - goal: with a kernel's DWARF, c2c report takes at most 2 s
        ratio: [linesman, 2]
        at_most: 1

  - name: c2c-report-scaling
    description: reporting on ten million generated samples on the same lines
    generated: true
    prepare:
      - "{workloads}/generate_recording {scratch}/1M.data 1000000"
      - "{workloads}/generate_recording {scratch}/10M.data 10000000"
    rounds: 6
    runs:
      - { <<: *report, variant: 1M }
      - tool: linesman
        variant: 10M
        command: c2c report -i {scratch}/10M.data --stdio --no-source
        prints: " 10000000"
    expect:
      - goal: ten times the samples take at most 11 times as long
        ratio: [linesman 10M, linesman 1M]
        at_most: 11
      - goal: ten times the samples take at most twice the memory
        ratio: [linesman 10M, linesman 1M]
        measure: peak_bytes
        at_most: 2

  - name: check-scaling
    description: keeping the results of 50 and of 500 checks that do nothing
    prepare:
      - >-
        sh -c 'for n in 50 500; do { echo "suite: s"; echo "checks:";
        seq -f "- {name: c%g, expect: machine.cpus >= 1}" $n; } >"$0$n.yaml"; done' {scratch}/
    rounds: 3
    runs:
      - &check
        tool: linesman
        variant: few
        command: check {scratch}/50.yaml --out {out}
        collects: anything
      - <<: *check
        variant: many
        command: check {scratch}/500.yaml --out {out}
    expect:
      - goal: ten times the checks write at most 11 times the bytes
        ratio: [linesman many, linesman few]
        measure: write_call_bytes
        at_most: 11
      - goal: ten times the checks take at most 11 times as long
        ratio: [linesman many, linesman few]
        at_most: 11

  - name: compare-fleet
    description: comparing the generated results of 1,000 machines, each with 600 checks
    generated: true
    prepare: ["{workloads}/generate_results {scratch}/fleet 1000 600"]
    rounds: 1
    runs:
      - tool: linesman
        command: compare --as fleet {scratch}/fleet --out {out}
        prints: Each of 1000 machines
        collects: anything
    expect:
      - goal: compare takes at most 200 MiB for 1,000 results
        ratio: [linesman, 209715200]
        measure: peak_bytes
        at_most: 1
