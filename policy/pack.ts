import { PolicyPack } from "@pulumi/policy";
import { allConfig } from "@pulumi/pulumi/runtime/config";
import { policiesFor } from "./policies";

new PolicyPack("boardwise", { policies: policiesFor(allConfig()) });
