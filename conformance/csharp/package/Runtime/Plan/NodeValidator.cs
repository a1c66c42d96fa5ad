using System;
using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>PLAN-4: all that a node refers to exists, and is of the right kind.</summary>
    internal sealed class NodeValidator
    {
        private const int MaxItems = 16384;
        private const double MaxWeight = 18446744073709551616.0;

        private static readonly NodeKind[] RecordContents = { NodeKind.Message, NodeKind.Opaque,
                                                              NodeKind.Layout };

        private readonly Node node;
        private readonly EntropyModel model;
        private int embeddedCases;

        public NodeValidator(Node node, EntropyModel model)
        {
            this.node = node;
            this.model = model;
        }

        public void Validate()
        {
            Require(node.Columns >= 1 && node.Columns <= MaxItems, "the number of columns");
            Require(node.Codecs.Length <= MaxItems && node.Children.Length <= MaxItems
                        && node.FirstEscape - 1 <= MaxItems && node.Parts.Length <= 256,
                    "too large a node");
            Require(model.HasMap(node.ContextMap), "no such context map");
            CheckLanes();
            Require(node.Clock < node.Lanes.Length, "a clock that is not a lane");
            CheckLaneList(node.StreamLanes, node);
            foreach (Child child in node.Children)
            {
                Require(child.Rows.Column < node.Lanes.Length, "a count that is not a lane");
                CheckLaneList(child.KeyLanes, child.Node);
            }
            foreach (Codec codec in node.Codecs) CheckCodec(codec.Spec);
            CheckFields(node.Fields);
            Require(embeddedCases <= node.Children.Length, "more embedded cases than children");
            for (int i = 0; i < node.Parts.Length; i++) CheckPart(node.Parts[i], i);
            if (node.Kind == NodeKind.Element)
            {
                Field[] fields = node.Fields.Items;
                Require(fields.Length > 0 && Array.TrueForAll(fields, field => field.IsValue),
                        "an element that is not made of values");
            }
            if (node.Kind == NodeKind.Opaque)
            {
                Require(node.Lanes.Length > 0 && node.Lanes[0].IsText,
                        "an opaque node without a text");
            }
        }

        private static void Require(bool holds, string problem) => PlanException.Require(holds,
                                                                                         problem);

        private static void CheckLaneList(int[] lanes, Node owner)
        {
            var listed = new HashSet<int>();
            foreach (int lane in lanes)
            {
                Require(lane < owner.Lanes.Length && listed.Add(lane), "a list of lanes");
            }
        }

        private static bool IsWeight(double weight) => Math.Abs(weight) <= MaxWeight;

        private void CheckLanes()
        {
            var coded = new bool[node.Lanes.Length];
            Require(node.Order.Length == coded.Length, "the order of lanes");
            foreach (int index in node.Order)
            {
                Require(index < coded.Length && !coded[index], "the order of lanes");
                Lane lane = node.Lanes[index];
                int gate = lane.Gate.Mask == 0 ? -1 : lane.Gate.Column;
                int[] inputs = { gate, lane.Predictor.Sibling, lane.Context.Near,
                                 lane.Context.Far };
                Require(Array.TrueForAll(inputs, i => i < 0 || (i < coded.Length && coded[i])),
                        "a lane that depends on a later one");
                CheckLane(lane);
                coded[index] = true;
            }
            Require(node.TextLanes.Length == node.TextColumns, "the text columns");
            for (int i = 0; i < node.TextLanes.Length; i++)
            {
                Require(node.TextLanes[i].TextColumn == node.Lanes.Length + i, "the text columns");
            }
        }

        private void CheckLane(Lane lane)
        {
            Require(lane.Width <= 32 && lane.Period < 1 << 30 && lane.Constants.Length <= 4
                        && lane.Dictionary.Length <= 256,
                    "a lane's limits");
            Require(model.HasMap(lane.ContextMap), "no such context map");
            Predictor predictor = lane.Predictor;
            Require(predictor.Trend.Length == 3 && Array.TrueForAll(predictor.Trend, IsWeight)
                        && IsWeight(predictor.SiblingChange) && IsWeight(predictor.SiblingTrend)
                        && IsWeight(predictor.SiblingRate),
                    "a predictor's weights");
        }

        private void CheckCodec(CodecSpec spec)
        {
            CheckColumns(spec.ValueColumn, spec.ValueCells);
            CheckColumns(spec.CodeColumn, spec.CodeCells);
            CheckColumns(spec.Gate.Column, 1);
            foreach (OptionalPart part in spec.OptionalParts) CheckColumns(part.Present.Column, 1);
            if (spec.Kind == CodecKind.CommonText) CheckText(spec.ValueColumn, spec.TextColumn);
        }

        private void CheckFields(FieldList fields)
        {
            uint lastTag = 7;
            foreach (Field field in fields.Items)
            {
                Require(node.Kind == NodeKind.Element
                            || (field.Tag > lastTag && field.Tag < uint.MaxValue),
                        "tags that do not ascend");
                lastTag = field.Tag;
                CheckField(field);
            }
        }

        private void CheckField(Field field)
        {
            CheckColumns(field.Column, field.Cells);
            CheckColumns(field.Present.Column, 1);
            switch (field.Kind)
            {
            case FieldKind.Text: CheckText(field.Column, field.TextColumn); break;
            case FieldKind.Inline: CheckFields(field.Fields); break;
            case FieldKind.Message: CheckChild(field.Child, NodeKind.Message); break;
            case FieldKind.Repeated:
                CheckChild(field.Child, NodeKind.Message, NodeKind.Element);
                break;
            case FieldKind.Packed: CheckChild(field.Child, NodeKind.Element); break;
            case FieldKind.Embedded:
                CheckChild(field.Child, NodeKind.Opaque);
                CheckCases(field.Cases, NodeKind.Message);
                embeddedCases += field.Cases.Length;
                break;
            }
        }

        private void CheckPart(Part part, int index)
        {
            CheckColumns(part.Column, 1);
            Require(part.Bits.Length <= 64, "too many bit fields");
            foreach (BitField bits in part.Bits) CheckColumns(bits.Column, 1);
            if (part.LengthPart >= 0)
            {
                Require(part.LengthPart < index
                            && node.Parts[part.LengthPart].Kind == PartKind.Number
                            && part.LengthBits < node.Parts[part.LengthPart].Bits.Length,
                        "a length that is not an earlier number");
            }
            if (part.Kind == PartKind.Number)
            {
                Require(part.Size <= 8 && part.Column >= node.FirstSlot, "a number's size or slot");
            }
            else if (part.IsPadding)
            {
                Require(part.Size >= 1 && part.Size <= Limits.DatagramBytes, "the size of padding");
            }
            else if (part.Kind == PartKind.Bytes)
            {
                CheckText(part.Column, part.TextColumn);
            }
            else
            {
                CheckChild(part.Child, RecordContents);
                CheckCases(part.Cases, RecordContents);
            }
        }

        private void CheckColumns(int first, int count) => Require(first + count <= node.Columns,
                                                                   "no such column");

        private void CheckText(int lane, int textColumn) =>
            Require(lane < node.Lanes.Length && node.Lanes[lane].TextColumn == textColumn,
                    "a text without a text lane");

        private void CheckCases(Case[] cases, params NodeKind[] kinds)
        {
            Require(cases.Length <= MaxItems, "too many cases");
            foreach (Case item in cases) CheckChild(item.Child, kinds);
        }

        private void CheckChild(int index, params NodeKind[] kinds) =>
            Require(index < node.Children.Length
                        && Array.IndexOf(kinds, node.Children[index].Node.Kind) >= 0,
                    "a child that is missing or of the wrong kind");
    }
}
