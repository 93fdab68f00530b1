#include "language.h"
#include "symbol/examined.h"
#include "symbol/resolver.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(symbol_fields, .description = "slow");

static unsigned int dwarf_register(const char *operand)
{
	static const char *const names[] = { "%rax", "%rdx", "%rcx", "%rbx", "%rsi", "%rdi",
					     "%rbp", "%rsp", "%r8",  "%r9",  "%r10", "%r11",
					     "%r12", "%r13", "%r14", "%r15" };
	unsigned int number = 0;

	while (number < 16 && !strstr(operand, names[number]))
		number++;
	return number;
}

/* The statement has a kind and an operand, such as "slot -24(%rbp)". */
static const struct lm_field *operand_field(const struct examined *program,
					    const struct statement *statement, bool indexed)
{
	const char *operand = strchr(statement->first, ' ');
	LM_OPTIONS(lm_operand_origin, origin, .dwarf_register = dwarf_register(operand),
		   .displacement = (int64_t)statement->number, .indexed = indexed);

	if (statement->first[0] == 's') {
		origin.kind = LM_BASE_SLOT;
		origin.slot = strtol(operand, NULL, 10);
	} else {
		origin.displacement += strtol(operand, NULL, 10);
	}
	return lm_resolver_operand_field(program->resolver, mapping_at(program, statement->address),
					 statement->address, &origin);
}

/* Every field and operand that the program states. */
static void check_statements(const struct examined *program)
{
	cr_assert(program->count > 10);
	for (size_t i = 0; i < program->count; i++) {
		const struct statement *stated = &program->statements[i];
		const char *name = stated->first, *type = stated->second;
		const struct lm_field *field;

		if (strcmp(stated->kind, "place") == 0)
			continue;
		if (strcmp(stated->kind, "field") == 0) {
			field = lm_resolver_field(program->resolver,
						  mapping_at(program, stated->address),
						  stated->address, stated->number);
		} else {
			field = operand_field(program, stated, false);
			name = stated->second;
			type = "";
		}
		cr_expect_str_eq(field ? field->name : "?", name, "%s is called %s (%s)", name,
				 field ? field->name : "nothing", stated->first);
		cr_expect(!*type || (field && field->type && strcmp(field->type, type) == 0),
			  "%s is a %s, not a %s", name, type, field ? field->type : "");
	}
}

static const struct lm_field *field_of(const struct examined *program, uint64_t address)
{
	const struct lm_field *field =
		lm_resolver_field(program->resolver, mapping_at(program, address), address, 0);

	cr_assert(field);
	return field;
}

static const struct lm_source *source_of(const struct examined *program, uint64_t address)
{
	return lm_resolver_source(program->resolver, mapping_at(program, address), address);
}

static const char *describe_source(const struct lm_source *source)
{
	return source ? text_of("%s:%u %s", source->file, source->line, source->function ?: "")
		      : "?";
}

static void check_objects(const char *compiler)
{
	const struct examined *program = EXAMINE(build_variant("named_objects.c", compiler));
	const struct statement *table = stated_place(program, "table");
	const struct statement *inlined = stated_place(program, "inlined");
	const struct lm_source *source = source_of(program, inlined->address);
	const struct lm_field *field = field_of(program, table->address);
	const char *found = text_of("%s, %s, %s, %s, %s", field->object, field->object_type,
				    describe_source(field->declared), describe_source(source),
				    describe_source(source ? source->caller : NULL));

	check_statements(program);
	cr_assert_str_eq(found,
			 text_of("table, struct entry[8], named_objects.c:%d , named_objects.c:%d "
				 "inlined, named_objects.c:%d main",
				 (int)table->number, (int)inlined->number,
				 (int)stated_place(program, "call")->number),
			 "%s", found);
	cr_assert(lm_source_user(source) == source && source->path[0] == '/');
}

static void check_classes(const char *compiler)
{
	const struct examined *program = EXAMINE(build_variant("named_classes.cc", compiler));
	const struct statement *bump = stated_place(program, "bump");
	const struct lm_source *source = NULL;

	check_statements(program);
	cr_assert_str_eq(symbol_at(program, bump->address), "app::bump");
	/* Some instruction of it comes from <atomic>. */
	for (uint64_t at = bump->address;
	     !(source && source->system) && strcmp(symbol_at(program, at), "app::bump") == 0; at++)
		source = source_of(program, at);
	cr_assert(source && source->system);
	cr_assert_str_eq(describe_source(lm_source_user(source)),
			 text_of("named_classes.cc:%d app::bump", (int)bump->number));
}

#define C_VARIANT(name, command)        \
	Test(symbol_fields, c_##name)   \
	{                               \
		check_objects(command); \
	}
#define CXX_VARIANT(name, command)      \
	Test(symbol_fields, cxx_##name) \
	{                               \
		check_classes(command); \
	}

C_VARIANT(gcc_optimised, "gcc -O2 -gdwarf-5 -fPIE -pie")
C_VARIANT(gcc_unoptimised, "gcc -O0 -gdwarf-4 -fno-PIE -no-pie")
C_VARIANT(gcc_split_dwarf, "gcc -O2 -g -gsplit-dwarf")
C_VARIANT(gcc_static_compressed, "gcc -O2 -gdwarf-3 -gz -static")
C_VARIANT(gcc_zstd, "gcc -O2 -g -Wl,--compress-debug-sections=zstd")
C_VARIANT(gcc_link_time, "gcc -O2 -g -flto")
C_VARIANT(clang_optimised, "clang -O2 -gdwarf-5 -fno-PIE -no-pie")
C_VARIANT(clang_unoptimised, "clang -O0 -gdwarf-4 -fPIE -pie")
CXX_VARIANT(gcc_optimised, "g++ -O2 -gdwarf-4 -fdebug-types-section")
CXX_VARIANT(gcc_unoptimised, "g++ -O0 -gdwarf-5")
CXX_VARIANT(clang_optimised, "clang++ -O2 -gdwarf-4")
CXX_VARIANT(clang_unoptimised, "clang++ -O0 -gdwarf-5")

Test(symbol_fields, stepping_lays_out_an_object_with_its_padding)
{
	const struct examined *program = EXAMINE(build_path("tests/programs/named_objects"));
	const struct lm_field *field =
		field_of(program, stated_place(program, "table")->address + 4);
	const char *layout = "";

	for (int i = 0; i < 6; i++) {
		layout = text_of("%s%s%s@%d+%d ", layout, field->padding ? "padding in " : "",
				 field->name, (int)field->start, (int)field->size);
		field = lm_resolver_sibling_field(program->resolver, field,
						  field->start + field->size);
	}
	cr_assert_str_eq(
		layout,
		text_of("table[0].key[4]@4+1 padding in table[0]@5+3 table[0].stats.hits@8+8 "
			"table[0].stats.misses@16+4 padding in table[0].stats@20+4 "
			"table[0].lock@24+%zu ",
			sizeof(pthread_mutex_t)),
		"%s", layout);
	cr_assert_null(lm_resolver_sibling_field(program->resolver, field, field->object_size));
}

Test(symbol_fields, a_pointer_loaded_from_a_global_has_its_type)
{
	const struct examined *program = EXAMINE(build_path("tests/programs/named_objects"));
	uint64_t ip = stated_place(program, "work")->address;
	LM_OPTIONS(lm_operand_origin, origin, .kind = LM_BASE_GLOBAL, .displacement = 24,
		   .slot = (int64_t)stated_place(program, "current")->address, .indexed = true);
	const struct lm_field *field =
		lm_resolver_operand_field(program->resolver, mapping_at(program, ip), ip, &origin);

	cr_assert(field);
	cr_assert_str_eq(field->name, "worker.tail[]");
	cr_assert_str_eq(lm_resolver_sibling_field(program->resolver, field, 8)->name,
			 "worker.sum");
}

/* It packs the segments, so that one page of the file is mapped several times. */
Test(symbol_fields, a_program_linked_by_lld_is_placed)
{
	need_program("ld.lld");
	check_objects("gcc -O2 -g -fuse-ld=lld");
}

/* The second word of what `handle` points at, when the units in @others are linked in. */
static const char *opaque_member(const char *others)
{
	const struct examined *program =
		EXAMINE(build_variant("named_objects.c", text_of("gcc -g %s", others)));
	uint64_t ip = stated_place(program, "work")->address;
	LM_OPTIONS(lm_operand_origin, origin, .kind = LM_BASE_GLOBAL, .displacement = sizeof(long),
		   .slot = (int64_t)stated_place(program, "handle")->address);
	const struct lm_field *field =
		lm_resolver_operand_field(program->resolver, mapping_at(program, ip), ip, &origin);

	return field ? field->name : "?";
}

Test(symbol_fields, a_struct_that_is_only_declared_is_found_in_another_unit_unless_two_differ)
{
	const char *one = scratch_file("one.c", "struct opaque { long first, second; } one;");
	const char *two = scratch_file("two.c", "\nstruct opaque { long left, right; } two;");

	cr_assert_str_eq(opaque_member(one), "struct opaque.second");
	cr_assert_str_eq(opaque_member(text_of("%s %s", one, two)), "?");
}

/* So many that a second thread searches the later ones, and what is linked after them. */
static const char *many_units(void)
{
	const char *paths = scratch_file("unit.c", "int unit;");

	for (int i = 0; i < 8; i++)
		paths = text_of("%s %s", paths,
				scratch_file(text_of("unit%d.c", i), text_of("int unit%d;", i)));
	return paths;
}

Test(symbol_fields, definitions_count_at_either_end_of_many_units)
{
	const char *one = scratch_file("one.c", "struct opaque { long first, second; } one;");
	const char *same = scratch_file("same.c", "struct opaque { long first, second; } same;");
	const char *two = scratch_file("two.c", "\nstruct opaque { long left, right; } two;");
	const char *many = many_units();

	cr_assert_str_eq(opaque_member(text_of("%s %s", many, one)), "struct opaque.second");
	cr_assert_str_eq(opaque_member(text_of("%s %s %s", one, many, same)),
			 "struct opaque.second");
	cr_assert_str_eq(opaque_member(text_of("%s %s %s", one, many, two)), "?");
}

Test(symbol_fields, variables_are_found_in_the_last_of_many_units)
{
	check_objects(text_of("gcc -O2 -g -gz %s", many_units()));
}

Test(symbol_fields, variables_are_found_in_the_last_of_many_split_units)
{
	check_objects(text_of("gcc -O2 -g -gsplit-dwarf %s", many_units()));
}

Test(symbol_fields, units_are_found_where_only_some_have_an_index_of_addresses)
{
	const char *object = scratch_path("indexed.o");

	assert_status(RUN("gcc", "-g", "-c", "-o", object,
			  scratch_file("indexed.c", "void indexed(void) {}")),
		      0);
	check_objects(text_of("clang -O2 -g %s", object));
}

Test(symbol_fields, reading_ahead_changes_no_answer_wherever_it_is_stopped)
{
	const char *path = build_variant("named_objects.c", text_of("gcc -O2 -g %s", many_units()));

	for (int delay = 0; delay <= 600; delay += 200) {
		const struct examined *program = EXAMINE(path);
		uint64_t ip = stated_place(program, "work")->address;

		lm_resolver_read_ahead(program->resolver, mapping_at(program, ip), ip);
		cr_assert_not_null(source_of(program, ip));
		usleep(delay);
		lm_resolver_stop_reading_ahead(program->resolver);
		check_statements(program);
	}
}

/* As the kernel's lock keys do, they share the address of another. */
Test(symbol_fields, variables_without_a_size_hide_no_other)
{
	const char *text = "struct key {};\n";
	const struct examined *program;

	for (int i = 0; i < 40; i++)
		text = text_of("%sstatic struct key key%d __attribute__((used, aligned(64)));\n",
			       text, i);
	text = scratch_file("keys.c", text);
	check_objects(text_of("gcc -O2 -g -fno-toplevel-reorder %s", text));
	/* Now they come after it in DWARF. */
	assert_status(RUN("gcc", "-O2", "-g", "-fno-toplevel-reorder", "-fdata-sections",
			  "-Wl,--sort-section=alignment", "-o", scratch_path("built/later"),
			  source_path("core/tests/programs/named_objects.c"), text),
		      0);
	program = EXAMINE(scratch_path("built/later"));
	check_statements(program);
	cr_assert(starts_with(field_at(program, stated_place(program, "table")->address), "table"));
}

Test(symbol_fields, what_dwz_moved_to_a_shared_file_is_found)
{
	const char *first =
		build_variant("named_objects.c", text_of("gcc -O2 -g %s", many_units()));
	const char *second = scratch_path("built/second");

	need_program("dwz");
	RUN("cp", first, second);
	cr_assert_eq(RUN("dwz", "-m", scratch_path("built/shared"), "-r", first, second).status, 0);
	check_statements(EXAMINE(first));
}

Test(symbol_fields, without_dwarf_a_field_is_a_symbol_and_an_offset)
{
	const struct examined *program = EXAMINE(build_variant("named_objects.c", "gcc -O2"));
	uint64_t table = stated_place(program, "table")->address;

	cr_assert_str_eq(field_at(program, table), "table");
	cr_assert_str_eq(field_at(program, table + 200), "table+0xc8");
	cr_assert_str_eq(field_at(program, stated_place(program, "far")->address), "far+0x1869f0");
	cr_assert_null(source_of(program, stated_place(program, "work")->address));
}
