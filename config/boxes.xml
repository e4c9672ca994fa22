<View>
  <RectangleLabels name="label" toName="image">
    <Label value="Circle"/>
    <Label value="Square"/>
  </RectangleLabels>
  <Image name="image" value="$image" maxWidth="480px"/>
</View>
