// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU user-mode plugin that writes the perf.data which `perf record -b [-g]`
 * would write on a CPU with a branch record buffer. Branches are the guest's
 * real ones; mispredictions come from a small gshare model.
 * Limits: one process, one thread, x86-64 or AArch64.
 *
 * The PMU is ideal by default. These options add the defects of real ones:
 *   skid=N or skid=MIN-MAX  capture the callchain that many taken branches after the sample
 *   duplicates=PERCENT      record the newest branch twice in that share of the samples
 *   frameless=PERCENT       that share of the functions has no frame, which hides their callers
 * With paired=on, each sample is also written without the defects, as thread IDEAL_TID. The two
 * threads can then be compared exactly, even if the program is not deterministic.
 *
 * With kernel=on, under qemu-system-x86_64, it records the kernel's branches
 * instead, without mappings or call chains, once a shared library has run.
 */
#include <elf.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "qemu-plugin.h"

int qemu_plugin_version = 1;

enum { MAX_DEPTH = 32, MAX_CHAIN = 127, MAX_CALLS = 1 << 16, MAX_MAPS = 64 };
enum { GSHARE_SIZE = 1 << 14, PID = 4242, IDEAL_TID = 4243 };
enum exit_kind { FALLS_THROUGH, CONDITIONAL, JUMP, CALL, RETURN };

struct block {
	uint64_t start, last, end;
	enum exit_kind kind;
};

struct mapping {
	uint64_t start, end;
	char path[4096];
};

static struct {
	uint64_t period, depth, limit;
	uint64_t min_skid, max_skid, duplicates, frameless;
	bool callchain, arm64, kernel, paired;
} opt = { .period = 10007, .depth = 32, .limit = UINT64_MAX, .callchain = true };

/* The state at a counter overflow. The callchain is captured when nr_branches is @due. */
struct sample {
	struct perf_branch_entry branches[MAX_DEPTH];
	uint64_t ip, depth, due, tid;
};

static const char zeros[16];
static FILE *out;
static struct mapping maps[MAX_MAPS];
static size_t nr_maps, nr_calls;
static struct perf_branch_entry ring[MAX_DEPTH];
static uint64_t calls[MAX_CALLS], nr_branches, nr_samples, next_sample;
static uint64_t history, timestamp = 1000000000, seed = 1, defect_seed;
static bool is_hidden[MAX_CALLS];
static uint8_t counters[GSHARE_SIZE];
static const struct block *previous;
static struct sample pending;

static void write_bytes(const void *data, size_t size) { fwrite(data, 1, size, out); }
static void write_u64(uint64_t value) { write_bytes(&value, 8); }
static void write_pid(void) { write_u64((uint64_t)PID << 32 | PID); }
static size_t get_padded_size(const char *text) { return (strlen(text) + 8) & ~(size_t)7; }

static void write_string(const char *text)
{
	write_bytes(text, strlen(text));
	write_bytes(zeros, get_padded_size(text) - strlen(text));
}

static void write_header(uint32_t type, size_t body, uint16_t misc)
{
	write_bytes(&(struct perf_event_header){ type, misc, 8 + body }, 8);
}

static void write_sample_id(void)
{
	write_pid();
	write_u64(timestamp++);
}

/* QEMU maps guest code read-only, so the host merges adjacent mappings: shrink @map to its text. */
static void narrow_to_text(struct mapping *map, uint64_t addr, unsigned long *offset)
{
	uint64_t file_offset = addr - map->start + *offset;
	FILE *file = fopen(map->path, "r");
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (!file)
		return;
	if (!fread(&header, sizeof(header), 1, file) || fseek(file, header.e_phoff, SEEK_SET))
		header.e_phnum = 0;
	while (header.e_phnum-- && fread(&segment, sizeof(segment), 1, file)) {
		uint64_t first = segment.p_offset & ~4095UL;
		uint64_t last = (segment.p_offset + segment.p_filesz + 4095) & ~4095UL;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    file_offset - segment.p_offset >= segment.p_filesz)
			continue;
		map->start += first - *offset;
		map->end = map->start + last - first;
		*offset = first;
		break;
	}
	fclose(file);
}

static void write_mapping(const struct mapping *map, uint64_t offset, uint64_t inode)
{
	if (map == maps) {
		write_header(PERF_RECORD_COMM, 8 + get_padded_size("guest") + 16,
			     PERF_RECORD_MISC_COMM_EXEC);
		write_pid();
		write_string("guest");
		write_sample_id();
	}
	write_header(PERF_RECORD_MMAP2, 64 + get_padded_size(map->path) + 16,
		     PERF_RECORD_MISC_USER);
	write_pid();
	write_bytes((uint64_t[]){ map->start, map->end - map->start, offset, 0, inode, 0 }, 48);
	write_bytes((uint32_t[]){ PROT_READ | PROT_EXEC, MAP_PRIVATE }, 8);
	write_string(map->path);
	write_sample_id();
}

/* Emits the mapping around @addr the first time code runs in it. */
static void track_mapping(uint64_t addr)
{
	struct mapping *map = &maps[nr_maps];
	char line[sizeof(map->path) + 128];
	unsigned long offset, inode;
	FILE *list;

	for (size_t i = 0; i < nr_maps; i++)
		if (addr >= maps[i].start && addr < maps[i].end)
			return;
	list = nr_maps < MAX_MAPS ? fopen("/proc/self/maps", "r") : NULL;
	if (!list)
		return;
	while (fgets(line, sizeof(line), list)) {
		int fields = sscanf(line, "%lx-%lx %*s %lx %*s %lu %4095[^\n]",
				    &map->start, &map->end, &offset, &inode, map->path);

		if (fields < 4 || addr < map->start || addr >= map->end)
			continue;
		if (fields == 4)
			snprintf(map->path, sizeof(map->path), "//anon");
		narrow_to_text(map, addr, &offset);
		write_mapping(map, offset, inode);
		nr_maps++;
		break;
	}
	fclose(list);
}

/* Returns a number below @limit, and advances the generator @state. */
static uint64_t get_random(uint64_t *state, uint64_t limit)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (*state >> 33) % limit;
}

static struct sample capture_sample(uint64_t ip, uint64_t tid, bool has_duplicate)
{
	struct sample sample = { .ip = ip, .tid = tid };

	sample.depth = nr_branches < opt.depth ? nr_branches : opt.depth;
	for (size_t i = 0; i < sample.depth; i++) {
		size_t age = i && has_duplicate ? i - 1 : i;

		sample.branches[i] = ring[(nr_branches - 1 - age) % MAX_DEPTH];
	}
	return sample;
}

/* Writes @sample, with the callchain of the current @ip. */
static void write_sample(const struct sample *sample, uint64_t ip, bool at_entry)
{
	uint64_t callchain[MAX_CHAIN + 1] = { PERF_CONTEXT_USER, ip };
	size_t length = 2;

	/* A frame-pointer walk misses the caller until the callee has built its frame. */
	for (size_t i = nr_calls - (at_entry && nr_calls); i-- && length <= MAX_CHAIN;)
		if (!is_hidden[i] || sample->tid == IDEAL_TID)
			callchain[length++] = calls[i];

	write_header(PERF_RECORD_SAMPLE,
		     40 + (opt.callchain ? 8 * (length + 1) : 0) + 24 * sample->depth,
		     PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP);
	write_u64(sample->ip);
	write_u64(sample->tid << 32 | PID);
	write_u64(timestamp += opt.period);
	write_u64(opt.period);
	if (opt.callchain) {
		write_u64(length);
		write_bytes(callchain, 8 * length);
	}
	write_u64(sample->depth);
	write_bytes(sample->branches, 24 * sample->depth);
	if (++nr_samples % 512 == 0)
		write_header(68 /* FINISHED_ROUND */, 0, 0);
}

/* Called after each taken branch, whose target is @ip. */
static void update_sampling(uint64_t ip, bool at_entry)
{
	if (nr_branches >= next_sample && nr_branches > pending.due && nr_samples < opt.limit) {
		next_sample = nr_branches + opt.period - opt.period / 8 +
			      get_random(&seed, opt.period / 4 + 1);
		if (opt.paired) {
			struct sample ideal = capture_sample(ip, IDEAL_TID, false);

			write_sample(&ideal, ip, at_entry);
		}
		pending = capture_sample(ip, PID, get_random(&defect_seed, 100) < opt.duplicates);
		pending.due = nr_branches + opt.min_skid +
			      get_random(&defect_seed, opt.max_skid - opt.min_skid + 1);
	}
	if (nr_branches == pending.due)
		write_sample(&pending, ip, at_entry);
}

/* Trains the gshare model, and returns whether it mispredicted the branch at @pc. */
static bool update_predictor(uint64_t pc, bool taken)
{
	uint8_t *counter = &counters[(pc ^ history) % GSHARE_SIZE];
	bool miss = (*counter > 1) != taken;

	*counter += taken ? *counter < 3 : -(*counter > 0);
	history = history << 1 | taken;
	return miss;
}

/* Boot is over once a shared library runs: no other user-half code has such a high address. */
static bool is_recorded(const struct block *from, const struct block *to)
{
	static bool booted;

	booted |= to->start >> 40 && !(to->start >> 63);
	return booted && (from->last | to->start) >> 63;
}

/* System calls, interrupts and their returns. A block can also restart at an inner address. */
static bool is_far_branch(const struct block *from, const struct block *to)
{
	return opt.kernel && (to->start < from->start || to->start > from->end);
}

static void on_block(unsigned int vcpu, void *data)
{
	const struct block *to = data, *from = previous;
	bool taken, miss = false;

	if (vcpu)
		return;
	previous = to;
	if (!from || (from->kind == FALLS_THROUGH && !is_far_branch(from, to)))
		return;
	if (opt.kernel && !is_recorded(from, to))
		return;
	/* QEMU ends a block before an instruction that crosses a page, yet lists it as the last. */
	if (to->start == from->last)
		return;
	taken = from->kind != CONDITIONAL || to->start != from->end;
	if (from->kind == CONDITIONAL)
		miss = update_predictor(from->last, taken);
	if (!taken)
		return;
	if (from->kind == CALL && opt.callchain && nr_calls < MAX_CALLS) {
		/* Only the offset in the page is independent of the load address. */
		uint64_t callee_hash = to->start % 4096;

		is_hidden[nr_calls] = get_random(&callee_hash, 100) < opt.frameless;
		calls[nr_calls++] = from->end;
	}
	if (from->kind == RETURN)	/* searching also drops frames that longjmp skipped */
		for (size_t i = nr_calls; i--;)
			if (calls[i] == to->start) {
				nr_calls = i;
				break;
			}
	ring[nr_branches++ % MAX_DEPTH] = (struct perf_branch_entry){
		.from = from->last, .to = to->start, .mispred = miss, .predicted = !miss };
	update_sampling(to->start, from->kind == CALL);
}

static enum exit_kind classify_x86(const uint8_t *code, size_t size)
{
	static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3";

	while (size > 1 && (memchr(prefixes, *code, 10) || (*code & 0xf0) == 0x40))
		code++, size--;
	if ((*code & 0xf0) == 0x70 || (*code & 0xfc) == 0xe0 ||
	    (*code == 0x0f && (code[1] & 0xf0) == 0x80))
		return CONDITIONAL;
	if (*code == 0xe8 || (*code == 0xff && (code[1] & 0x38) == 0x10))
		return CALL;
	if (*code == 0xe9 || *code == 0xeb || (*code == 0xff && (code[1] & 0x38) == 0x20))
		return JUMP;
	return *code == 0xc2 || *code == 0xc3 ? RETURN : FALLS_THROUGH;
}

static enum exit_kind classify_arm64(const uint8_t *code)
{
	static const enum exit_kind by_register[] = { JUMP, CALL, RETURN, FALLS_THROUGH };
	uint32_t insn;

	memcpy(&insn, code, 4);
	if ((insn & 0xff000000) == 0x54000000 || (insn & 0x7c000000) == 0x34000000)
		return CONDITIONAL;
	if ((insn & 0x7c000000) == 0x14000000)
		return insn >> 31 ? CALL : JUMP;
	if ((insn & 0xfe800000) == 0xd6000000)
		return by_register[insn >> 21 & 3];
	return FALLS_THROUGH;
}

static void on_translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	size_t last = qemu_plugin_tb_n_insns(tb) - 1;
	struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, last);
	const uint8_t *code = qemu_plugin_insn_data(insn);
	size_t size = qemu_plugin_insn_size(insn);
	struct block *block = calloc(1, sizeof(*block));

	block->start = qemu_plugin_tb_vaddr(tb);
	block->last = qemu_plugin_insn_vaddr(insn);
	block->end = block->last + size;
	if (size)
		block->kind = opt.arm64 ? classify_arm64(code) : classify_x86(code, size);
	if (!opt.kernel)
		track_mapping(block->start);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, 0, block);
}

/* Writes a HEADER_BUILD_ID entry if the file's first page holds a GNU build-id note. */
static void write_build_id(const char *path)
{
	uint32_t page[1024] = { 0 };
	uint8_t id[24] = { 0 };
	FILE *file = fopen(path, "r");
	size_t words = file ? fread(page, 4, 1024, file) : 0;

	for (size_t i = 0; i + 9 < words; i++) {
		if (page[i] != 4 || page[i + 1] > 20 || page[i + 2] != NT_GNU_BUILD_ID ||
		    memcmp(&page[i + 3], "GNU", 4))
			continue;
		id[20] = page[i + 1];
		memcpy(id, &page[i + 4], id[20]);
		write_header(0, 4 + sizeof(id) + get_padded_size(path),
			     PERF_RECORD_MISC_USER | 1 << 15 /* size is set */);
		write_bytes(&(int32_t){ -1 }, 4);
		write_bytes(id, sizeof(id));
		write_string(path);
		break;
	}
	if (file)
		fclose(file);
}

enum {
	FILE_HEADER = 104,
	ATTR_SIZE = sizeof(struct perf_event_attr) + 16,
	DATA = FILE_HEADER + ATTR_SIZE,
};

static void on_exit_guest(uint64_t id, void *unused)
{
	const char *arch = opt.arm64 ? "aarch64" : "x86_64";
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE, .size = sizeof(attr),
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.sample_period = opt.period, .exclude_kernel = 1, .exclude_hv = 1, .precise_ip = 2,
		.mmap = 1, .mmap2 = 1, .comm = 1, .sample_id_all = 1,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK |
			       (opt.callchain ? PERF_SAMPLE_CALLCHAIN : 0),
	};
	uint64_t table = ftell(out), ids = table + 3 * 16, arch_offset, end;

	fseek(out, ids, SEEK_SET);
	for (size_t i = 0; i < nr_maps; i++)
		write_build_id(maps[i].path);
	arch_offset = ftell(out);
	write_bytes(&(uint32_t){ get_padded_size(arch) }, 4);
	write_string(arch);
	end = ftell(out);
	fseek(out, table, SEEK_SET);
	write_bytes((uint64_t[]){ ids, arch_offset - ids, arch_offset, end - arch_offset,
				  end, 0 }, 48);

	rewind(out);
	write_bytes("PERFILE2", 8);
	/* Feature bits: BUILD_ID, ARCH, BRANCH_STACK. */
	write_bytes((uint64_t[]){ FILE_HEADER, ATTR_SIZE, FILE_HEADER, ATTR_SIZE, DATA,
				  table - DATA, 0, 0, 1 << 2 | 1 << 6 | 1 << 15, 0, 0, 0 },
		    FILE_HEADER - 8);
	write_bytes(&attr, sizeof(attr));
	write_bytes(zeros, 16);
	if (ferror(out) | fclose(out))
		perror("lbr-plugin: writing the recording");
	else
		fprintf(stderr, "lbr-plugin: %lu samples of %lu taken branches\n",
			nr_samples, nr_branches);
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	const char *path = "perf.data";

	for (int i = 0; i < argc; i++) {
		if (!strncmp(argv[i], "out=", 4))
			path = argv[i] + 4;
		else if (!strcmp(argv[i], "callchain=off"))
			opt.callchain = false;
		else if (!strcmp(argv[i], "kernel=on"))
			opt.kernel = true;
		else if (!strcmp(argv[i], "paired=on"))
			opt.paired = true;
		else if (sscanf(argv[i], "skid=%lu-%lu", &opt.min_skid, &opt.max_skid) == 2)
			continue;
		else if (sscanf(argv[i], "skid=%lu", &opt.min_skid) == 1)
			opt.max_skid = opt.min_skid;
		else if (sscanf(argv[i], "duplicates=%lu", &opt.duplicates) != 1 &&
			 sscanf(argv[i], "frameless=%lu", &opt.frameless) != 1 &&
			 sscanf(argv[i], "period=%lu", &opt.period) != 1 &&
			 sscanf(argv[i], "depth=%lu", &opt.depth) != 1 &&
			 sscanf(argv[i], "limit=%lu", &opt.limit) != 1 &&
			 sscanf(argv[i], "seed=%lu", &seed) != 1)
			return fprintf(stderr, "lbr-plugin: unknown option %s\n", argv[i]);
	}
	if (!opt.period || !opt.depth || opt.depth > MAX_DEPTH)
		return fprintf(stderr, "lbr-plugin: period must be above 0, depth 1 to %d\n",
			       MAX_DEPTH);
	if (opt.min_skid > opt.max_skid || opt.duplicates > 100 || opt.frameless > 100)
		return fprintf(stderr,
			"lbr-plugin: skid needs MIN <= MAX, a percentage 0 to 100\n");
	defect_seed = ~seed;
	out = fopen(path, "w");
	if (!out)
		return perror(path), 1;
	opt.callchain &= !opt.kernel;
	opt.arm64 = !strcmp(info->target_name, "aarch64");
	next_sample = opt.period > 1 ? opt.period : 2;	/* one branch holds no range */
	fseek(out, DATA, SEEK_SET);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	qemu_plugin_register_atexit_cb(id, on_exit_guest, NULL);
	return 0;
}
