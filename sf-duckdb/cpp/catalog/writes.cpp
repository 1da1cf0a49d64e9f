// INSERT, UPDATE and DELETE.
#include "catalog/catalog.hpp"

namespace duckdb::salesforce {
namespace {

[[noreturn]] void RefuseWrite() {
    throw NotImplementedException("this Salesforce catalog is read-only");
}

} // namespace

PhysicalOperator &OrgCatalog::PlanInsert(ClientContext &, PhysicalPlanGenerator &, LogicalInsert &,
                                         optional_ptr<PhysicalOperator>) {
    RefuseWrite();
}

PhysicalOperator &OrgCatalog::PlanUpdate(ClientContext &, PhysicalPlanGenerator &, LogicalUpdate &,
                                         PhysicalOperator &) {
    RefuseWrite();
}

PhysicalOperator &OrgCatalog::PlanDelete(ClientContext &, PhysicalPlanGenerator &, LogicalDelete &,
                                         PhysicalOperator &) {
    RefuseWrite();
}

} // namespace duckdb::salesforce
