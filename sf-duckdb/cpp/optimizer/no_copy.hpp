#pragma once

#include "adaptor.hpp"

namespace duckdb::salesforce {

// DuckDB copies a plan by serializing it and looking its functions up again, which cannot work for
// one of our making. The rules that copy take this refusal as "run it once".
template <class Function> void RefuseCopies(Function &function) {
    function.SetSerializeCallback([](Serializer &, const optional_ptr<FunctionData>, const auto &) {
        throw NotImplementedException("a plan for Salesforce cannot be serialized");
    });
    function.SetDeserializeCallback([](Deserializer &, auto &) -> unique_ptr<FunctionData> {
        throw NotImplementedException("a plan for Salesforce cannot be deserialized");
    });
}

} // namespace duckdb::salesforce
