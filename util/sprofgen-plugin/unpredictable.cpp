// SPDX-License-Identifier: GPL-2.0
/*
 * A clang plugin that puts !unpredictable on the branches, selects and switches
 * that `perf sprofgen --unpredictable-output` listed, as __builtin_unpredictable()
 * would. It applies no heuristic. report/unpredictable.c describes the file format.
 */
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/AddDiscriminators.h>

using namespace llvm;

namespace {

constexpr char plugin_name[] = "sprofgen-unpredictable";
constexpr StringLiteral file_header = "# perf sprofgen unpredictable 1";

cl::opt<std::string> input_path(plugin_name, cl::value_desc("file"),
			  cl::desc("The file that perf sprofgen --unpredictable-output wrote"));

Expected<StringSet<>> read_locations()
{
	const Regex syntax("^([^[].*:[0-9]+(\\.[0-9]+)?|\\[.+:[0-9]+(\\.[0-9]+)?])$");
	StringSet<> locations;

	if (input_path.empty())
		return createStringError(Twine("no input file; add -mllvm -") + plugin_name +
					 "=FILE");
	auto file = MemoryBuffer::getFile(input_path);

	if (!file)
		return createStringError("cannot read " + input_path + ": " +
					 file.getError().message());
	StringRef text = (*file)->getBuffer();

	text.consume_front("\xef\xbb\xbf");
	if (text.take_until([](char c) { return c == '\n' || c == '\r'; }).trim() != file_header)
		return createStringError(input_path +
					 " is not from this version of perf sprofgen --unpredictable-output");
	for (unsigned int line_number = 1; !text.empty(); line_number++) {
		StringRef line = text.take_until([](char c) { return c == '\n' || c == '\r'; });

		text = text.drop_front(line.size());
		text = text.drop_front(text.starts_with("\r\n") ? 2 : !text.empty());
		line = line.split('#').first.trim();
		if (line.empty())
			continue;
		if (!syntax.match(line))
			return createStringError(input_path + ":" + Twine(line_number) +
						 ": expected FUNCTION:OFFSET[.DISCRIMINATOR]");
		locations.insert(line);
	}
	return locations;
}

std::string format_frame(const DILocation *location)
{
	const DISubprogram *function = location->getScope()->getSubprogram();
	StringRef linkage = function->getLinkageName();
	unsigned int base = location->getBaseDiscriminator();
	std::string frame = (linkage.empty() ? function->getName() : linkage).str();

	frame += ":" + utostr((location->getLine() - function->getLine()) & 0xffff);
	return base ? frame + "." + utostr(base) : frame;
}

/*
 * Whether @locations has @location, alone or as a full inline stack in brackets. A bracketed stack
 * of one frame denotes the copy that was not inlined, so it matches only @after_inlining.
 */
bool is_listed(const StringSet<> &locations, const DILocation *location, bool after_inlining)
{
	std::string inline_stack = format_frame(location);

	if (locations.contains(inline_stack))
		return true;
	if (!location->getInlinedAt())
		return after_inlining && locations.contains("[" + inline_stack + "]");
	while ((location = location->getInlinedAt())) {
		inline_stack = format_frame(location) + " @ " + inline_stack;
		if (locations.contains("[" + inline_stack + "]"))
			return true;
	}
	return false;
}

bool is_conditional(const Instruction &instruction)
{
	if (const auto *branch = dyn_cast<BranchInst>(&instruction))
		return branch->isConditional();
	return isa<SelectInst, SwitchInst>(instruction);
}

/* Add discriminators to the functions that have none, if any of @locations uses one. */
void add_discriminators(Module &module, const StringSet<> &locations)
{
	FunctionAnalysisManager unused;

	if (none_of(locations.keys(),
		    [](StringRef key) { return key.rsplit(':').second.contains('.'); }))
		return;
	for (Function &function : module) {
		if (none_of(instructions(function), [](const Instruction &instruction) {
			    return instruction.getDebugLoc() &&
				   instruction.getDebugLoc()->getDiscriminator();
		    }))
			AddDiscriminatorsPass().run(function, unused);
	}
}

struct UnpredictablePass : PassInfoMixin<UnpredictablePass> {
	bool after_inlining;

	explicit UnpredictablePass(bool after_inlining) : after_inlining(after_inlining) {}

	/* Run at -O0 too, so that an unreadable input file is always an error. */
	static bool isRequired() { return true; }

	PreservedAnalyses run(Module &module, ModuleAnalysisManager &)
	{
		LLVMContext &context = module.getContext();
		Expected<StringSet<>> locations = read_locations();

		if (!locations) {
			std::string cause = toString(locations.takeError());

			if (!context.getDiagHandlerPtr()->HasErrors)
				context.emitError(Twine(plugin_name) + ": " + cause);
			return PreservedAnalyses::all();
		}
		if (!after_inlining && !locations->empty() && !module.empty() &&
		    !module.getNamedMetadata("llvm.dbg.cu"))
			context.diagnose(DiagnosticInfoGeneric(
				Twine(plugin_name) +
					": without source lines nothing is marked; add -g",
				DS_Warning));
		if (!after_inlining)
			add_discriminators(module, *locations);

		for (Function &function : module) {
			for (Instruction &instruction : instructions(function)) {
				const DILocation *location = instruction.getDebugLoc().get();

				if (location && is_conditional(instruction) &&
				    is_listed(*locations, location, after_inlining))
					instruction.setMetadata(LLVMContext::MD_unpredictable,
								MDNode::get(context, {}));
			}
		}
		return PreservedAnalyses::allInSet<CFGAnalyses>();
	}
};

/*
 * Run at the start of the pipeline, like __builtin_unpredictable(); after inlining, for the
 * locations of individual inlined copies; and last, for the selects that optimization created.
 */
void register_passes(PassBuilder &builder)
{
	auto add_late_pass = [](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase) {
		passes.addPass(UnpredictablePass(true));
	};

	builder.registerPipelineStartEPCallback([](ModulePassManager &passes, OptimizationLevel) {
		passes.addPass(UnpredictablePass(false));
	});
	builder.registerOptimizerEarlyEPCallback(add_late_pass);
	builder.registerOptimizerLastEPCallback(add_late_pass);
}

} // namespace

extern "C" LLVM_ATTRIBUTE_WEAK PassPluginLibraryInfo llvmGetPassPluginInfo()
{
	return { LLVM_PLUGIN_API_VERSION, plugin_name, "1", register_passes };
}
