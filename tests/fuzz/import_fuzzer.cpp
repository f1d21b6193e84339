// The files of Debezium and Redpanda Connect. Input: which of the two, its file, then Debezium's offsets.

#include "config/hocon/parser.h"
#include "config/import/imports.h"
#include "connectors/job.h"
#include "tests/fuzz/support/fuzzing.h"

namespace millrace {

void fuzz(FuzzInput& input) {
  const bool debezium = input.byte() % 2 == 0;
  const MemoryFile file(input.piece());
  const std::filesystem::path none;
  const bool has_offsets = !input.at_end();
  const MemoryFile offsets(input.piece());
  const ImportRules rules{&job_grammar(), [](const MapEntry& entry) { return entry.key.size() % 2 == 0; }};
  const JobDraft draft = debezium ? import_debezium(file.path(), has_offsets ? offsets.path() : none, rules)
                                  : import_redpanda(file.path());
  const std::string text = draft.text();
  HoconTree tree;
  const HoconNode* root = unrefused("an import writes HOCON", text, [&] { return &parse_hocon(text, {}, tree); });
  for (const HoconField& field : root->fields) {
    require(field.key == "env" || field.key == "source" || field.key == "sink", "imported text stays text", text);
  }
}

}  // namespace millrace
