apiVersion: v1
kind: Service
metadata:
  name: storefront-partners
spec:
  type: LoadBalancer
  selector:
    app: storefront
    role: active
  ports:
    - name: grpc
      port: 8081
      targetPort: 8081
